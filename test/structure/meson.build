test(
  'structure',
  find_program('pytest-3', 'pytest'),
  args: ['-q', '-p', 'no:cacheprovider', files('test_layering.py', 'test_symbols.py')],
  env: {
    'CLEAT_LIBRARY': libcleat.get_shared_lib().full_path(),
    'CLEAT_TESTS': cleat_tests.full_path(),
    'PYTHONDONTWRITEBYTECODE': '1',
  },
  depends: [libcleat.get_shared_lib(), cleat_tests],
  suite: 'core',
  timeout: 300,
)

test(
  'structure',
  pytest,
  args: [pytest_flags, files('test_layering.py', 'test_symbols.py', '../releases/test_pages.py')],
  env: {
    'CLEAT_LIBRARY': libcleat.get_shared_lib().full_path(),
    'CLEAT_TESTS': cleat_tests.full_path(),
  },
  depends: [libcleat.get_shared_lib(), cleat_tests],
  suite: 'core',
  timeout: 300,
)

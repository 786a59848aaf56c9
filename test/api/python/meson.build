# One process, because each compiles its programs anew.
python_environment = environment()
python_environment.prepend('PYTHONPATH', python_package_parent)
test(
  'python',
  find_program('sh'),
  args: ['-c', 'exec "${CLEAT_TEST_PYTHON:-python3}" -B -m pytest -q -p no:cacheprovider "$0"', meson.current_source_dir()],
  env: python_environment,
  depends: python_package,
  suite: 'python',
  timeout: 900,
)

# Without the provider these still run, to say that they are skipped.
provider_environment = environment()
provider_targets = []
if is_variable('provider')
  provider_environment.set('CLEAT_PROVIDER', provider.full_path())
  provider_targets += provider
endif
if get_option('python')
  provider_environment.prepend('PYTHONPATH', python_package_parent)
  provider_targets += python_package
endif

# Few processes, because each compiles its programs anew.
here = meson.current_source_dir()
provider_tests = {
  'node cases': [here / 'import/test_node_cases.py'],
  'import': [here / 'import', '--ignore', here / 'import/test_node_cases.py'],
  'models': [here / 'models'],
  'runtime': [here / 'runtime', here / 'test_page.py', '--ignore', here / 'runtime/test_growing_shapes.py'],
}
foreach name, arguments : provider_tests
  test(
    'provider ' + name,
    find_program('run'),
    args: arguments,
    env: provider_environment,
    depends: provider_targets,
    suite: 'onnxruntime',
    priority: 1,
    timeout: 1800,
  )
endforeach

# With so many of PoCL's workers, launches overlap on a machine of few cores too.
crowded_environment = provider_environment
crowded_environment.set('POCL_MAX_PTHREAD_COUNT', '8')
test(
  'provider growing shapes',
  find_program('run'),
  args: files('runtime/test_growing_shapes.py'),
  env: crowded_environment,
  depends: provider_targets,
  suite: 'onnxruntime',
  timeout: 600,
)

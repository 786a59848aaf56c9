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
provider_tests = {
  'node cases': ['node_cases'],
  'models': ['lstm', 'minilm', 'quantized', 'resnet50'],
  'limits': ['precision', 'sizes', 'values'],
  'graphs': [
    'corners',
    'fusion',
    'lifetimes',
    'options',
    'outputs',
    'page',
    'partitions',
    'patterns',
    'processes',
    'random_graphs',
    'shapes',
    'weights',
  ],
}
foreach name, modules : provider_tests
  module_files = []
  foreach module : modules
    module_files += files('test_@0@.py'.format(module))
  endforeach
  test(
    'provider ' + name,
    find_program('run'),
    args: module_files,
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
  args: files('test_growing_shapes.py'),
  env: crowded_environment,
  depends: provider_targets,
  suite: 'onnxruntime',
  timeout: 600,
)

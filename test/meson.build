if not with_tools
  error('The tests use tools/common: pass -Dtools=enabled or -Dtests=false')
endif

# Linked and not header-only as in the tools, because that compiles faster.
test_deps = [tools_common_dep.partial_dependency(includes: true, links: true), cleat_dep, dependency('fmt')]

# The loops that touch every element. All else is unoptimized, to build quickly.
references = files('support/image.cpp', 'support/rig.cpp', 'support/trial.cpp', 'support/waves.cpp')
references += files(
  'reference/activation.cpp',
  'reference/array.cpp',
  'reference/detections.cpp',
  'reference/gradient.cpp',
  'reference/hog.cpp',
  'reference/output_stage.cpp',
  'reference/picture.cpp',
  'reference/quantization.cpp',
  'reference/real.cpp',
  'reference/tracker.cpp',
  'reference/winograd.cpp',
)
references += files('nn/norm_suite.cpp', 'reference/lines.cpp')
operator_names = []
foreach operator : operators
  references += files(operator + '.cpp')
  operator_names += fs.name(operator)
endforeach

configure_file(
  input: 'core/tuning_samples.hpp.in',
  output: 'tuning_samples.hpp',
  configuration: {'V1': fs.read('core/tuning_v1.json')},
)

references_lib = static_library(
  'references',
  references,
  cpp_pch: standard_headers,
  dependencies: test_deps,
  override_options: ['optimization=1'],
)
suite_deps = [
  test_deps,
  dependency('catch2'),
  dependency('dl'),
  dependency('protobuf'),
  cpp.find_library('onnx_proto'),
]

cleat_tests = executable(
  'cleat_tests',
  files(
    'contract/concurrency.cpp',
    'contract/contract.cpp',
    'contract/dependence.cpp',
    'contract/memory.cpp',
    'contract/properties.cpp',
    'contract/results.cpp',
    'contract/validation.cpp',
    'core/composition.cpp',
    'core/context.cpp',
    'core/declared_steps.cpp',
    'core/descriptors.cpp',
    'core/device_limits.cpp',
    'core/drift.cpp',
    'core/drivers.cpp',
    'core/exact_bits.cpp',
    'core/fallback.cpp',
    'core/faults.cpp',
    'core/folder_store.cpp',
    'core/large.cpp',
    'core/limits.cpp',
    'core/numbered_slots.cpp',
    'core/planner.cpp',
    'core/prepared.cpp',
    'core/program_store.cpp',
    'core/quantization.cpp',
    'core/run.cpp',
    'core/sequence.cpp',
    'core/tuning.cpp',
    'core/variant_search.cpp',
    'core/without_compiling.cpp',
    'core/workspace_pool.cpp',
    'main.cpp',
    'nn/lstm_sequences.cpp',
    'nn/tensor_cores.cpp',
    'nn/winograd.cpp',
    'onnx/adapters.cpp',
    'onnx/node.cpp',
    'onnx/vectors.cpp',
    'support/case.cpp',
    'support/device.cpp',
    'support/errors.cpp',
    'support/faults.cpp',
    'support/layouts.cpp',
    'support/mutation.cpp',
    'support/network.cpp',
    'support/random.cpp',
    'support/random_product.cpp',
    'support/random_vision.cpp',
    'support/spy.cpp',
    'support/suite.cpp',
    'support/variants.cpp',
    'vision/hog_sharing.cpp',
    'vision/phase_steps.cpp',
    'vision/picture_limit.cpp',
    'vision/tracking.cpp',
  ),
  link_whole: references_lib,
  link_with: variant_search,
  cpp_args: ['-DONNX_ML', '-DONNX_NAMESPACE=onnx'],
  cpp_pch: standard_headers,
  dependencies: suite_deps,
  override_options: ['optimization=0'],
)

under_oclgrind = [files('oclgrind.py'), cleat_tests]
# Oclgrind takes minutes over a large tile. gemm checks them all, and these add only code that all tiles share.
one_tile = 'gpu-depthwise,cpu-depthwise,gpu-skinny,cpu-skinny,gpu-64x64,cpu'
oclgrind_variants = {'conv2d': one_tile + ',gpu-winograd,cpu-winograd', 'deconv2d': one_tile, 'gemm_lowp': one_tile}

# A process for each operator, so that they run side by side. Those with most variants take longest and start first.
foreach name : operator_names
  tag = '[' + name + ']'
  priority = name in ['conv2d', 'deconv2d', 'gemm', 'gemm_lowp'] ? 1 : 0
  test(name, cleat_tests, args: tag, suite: 'operators', priority: priority, timeout: 1200)
  test(
    name + ' races',
    python,
    args: [under_oclgrind, tag + '[small]'],
    env: name in oclgrind_variants ? {'CLEAT_TEST_VARIANTS': oclgrind_variants[name]} : {},
    suite: 'oclgrind',
    priority: priority,
    timeout: 1200,
  )
endforeach
test('core', cleat_tests, args: '~[contract]~[vision]~[tensor_cores]~[.]', suite: 'core', timeout: 1200)
test('drivers', cleat_tests, args: '[drivers]', env: {'POCL_MAX_PTHREAD_COUNT': '8'}, suite: 'core', timeout: 300)
test('core races', python, args: [under_oclgrind, '[small]~[contract]~[tensor_cores]'], suite: 'oclgrind', timeout: 1200)

test('tensor cores', cleat_tests, args: '[tensor_cores]', suite: 'operators', priority: 1, timeout: 1200)
# Only these get more than Oclgrind's 32 KB of local memory, which all other kernels must fit.
test(
  'tensor cores races',
  python,
  args: [files('oclgrind.py'), '--local-mem-size', '131072', cleat_tests, '[tensor_cores][small]'],
  suite: 'oclgrind',
  timeout: 1200,
)

exit_order = executable('exit_order', 'exit_order.cpp', dependencies: tools_common_dep, override_options: ['optimization=0'])
test('exit order', exit_order, suite: 'core', timeout: 300)

subdir('c')
subdir('fuzz')
subdir('install')
subdir('onnxruntime')
subdir('sanitizers')
subdir('structure')
subdir('tools')
if get_option('python')
  subdir('python')
endif

# These run only when named, as in `meson test --suite oclgrind`. No test touches the user's cache of programs.
add_test_setup('default', exclude_suites: ['install', 'oclgrind'], env: {'CLEAT_CACHE_DIR': ''}, is_default: true)

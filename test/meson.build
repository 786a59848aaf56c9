if not with_tools
  error('The tests use tools/common: pass -Dtools=enabled or -Dtests=false')
endif

# Linked and not header-only as in the tools, because that compiles faster.
test_deps = [tools_common_dep.partial_dependency(includes: true, links: true), cleat_dep, dependency('fmt')]

# The loops that touch every element. All else is unoptimized, to build quickly.
references = files('operators/nn/norm_suite.cpp')
operator_names = []
foreach group, names : operators
  references += configure_file(output: group + '.cpp', command: [unity, 'test/operators' / group, names], capture: true)
  operator_names += names
endforeach
foreach folder, names : {
  'test/random': ['mutation', 'random', 'random_product', 'random_vision', 'waves'],
  'test/reference': ['activation', 'array', 'gated_unit', 'indexing', 'lines', 'real', 'winograd'],
  'test/reference/quantized': ['output_stage', 'quantization'],
  'test/reference/vision': ['detections', 'gradient', 'hog', 'picture', 'tracker'],
  'test/support': ['case', 'device', 'errors', 'fixture', 'image', 'layouts', 'network', 'oracle', 'suite', 'variants'],
}
  references += configure_file(output: folder.underscorify() + '.cpp', command: [unity, folder, names], capture: true)
endforeach

configure_file(
  input: 'helpers/select/tuning_samples.hpp.in',
  output: 'tuning_samples.hpp',
  configuration: {'V1': fs.read('helpers/select/tuning_v1.json'), 'V2': fs.read('helpers/select/tuning_v2.json')},
)

references_lib = static_library(
  'references',
  references,
  dependencies: test_deps,
  override_options: ['optimization=1'],
)
suite_deps = [
  llama_dep.partial_dependency(links: true),
  test_deps,
  dependency('catch2'),
  dependency('dl'),
  dependency('protobuf'),
  cpp.find_library('onnx_proto'),
]

checks = files('main.cpp', 'helpers/compile/spare_contexts.cpp')
others = ['operators/composition', 'operators/vision/picture_limit', 'releases/fragments', 'tools/command/variant_search']
others += ['tools/command/device_check', 'tools/examples/llama']
checks += configure_file(output: 'others.cpp', command: [unity, 'test', others], capture: true)
foreach folder, names : {
  'test/contract': ['concurrency', 'contract', 'dependence', 'memory', 'properties', 'results', 'validation'],
  'test/kernels': [
    'depthwise', 'drift', 'exact_bits', 'hog_sharing', 'lstm_sequences', 'phase_steps', 'tensor_cores', 'tracking', 'winograd',
  ],
  'test/onnx': ['adapters', 'node', 'vectors'],
  'test/spy': ['faults', 'spy'],
  'test/helpers/tensor': ['descriptors', 'quantization'],
  'test/helpers/device': ['device_limits', 'drivers', 'families', 'faults'],
  'test/helpers/compile': ['context', 'folder_store', 'program_store', 'ptx'],
  'test/helpers/memory': ['large', 'planner', 'workspace_pool'],
  'test/helpers/execute': ['prepared', 'run'],
  'test/helpers/select': ['fallback', 'tuning', 'without_compiling'],
  'test/helpers/declaration': ['limits', 'numbered_slots'],
  'test/helpers/graph': ['declared_steps', 'fused_contract', 'passes', 'random_graphs', 'sequence', 'shortcuts', 'streaming'],
}
  checks += configure_file(output: folder.underscorify() + '.cpp', command: [unity, folder, names], capture: true)
endforeach
cleat_tests = executable(
  'cleat_tests',
  checks,
  link_whole: references_lib,
  link_with: variant_search,
  cpp_args: ['-DONNX_ML', '-DONNX_NAMESPACE=onnx'],
  dependencies: suite_deps,
  override_options: ['optimization=0'],
)

under_oclgrind = [files('oclgrind.py'), cleat_tests]
# Oclgrind takes minutes over a large tile. gemm checks them all, and these add only code that all tiles share.
one_tile = 'gpu-depthwise,gpu-depthwise-sliding,cpu-depthwise,gpu-skinny,cpu-skinny,gpu-64x64,gpu-registers,cpu'
oclgrind_variants = {
  'conv2d': one_tile + ',cpu-dot,gpu-winograd,cpu-winograd',
  'deconv2d': one_tile,
  'gemm_lowp': one_tile + ',cpu-dot',
}
# Under qemu a program takes seconds to compile, so each target gets one variant. For these, `gpu` would name many.
products = ['conv2d', 'deconv2d', 'gemm', 'gemm_lowp', 'locally_connected']
emulated = {'suite': 'emulated', 'timeout': 3600}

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
  if meson.is_cross_build()
    variants = name in products ? 'cpu,gpu-64x64' : 'cpu,gpu'
    test(name, cleat_tests, args: tag + '[small]', env: {'CLEAT_TEST_VARIANTS': variants}, kwargs: emulated)
  endif
endforeach
core_filter = '~[contract]~[vision]~[tensor_cores]~[.]'
test('core', cleat_tests, args: core_filter, suite: 'core', timeout: 1200)
test('drivers', cleat_tests, args: '[drivers]', env: {'POCL_MAX_PTHREAD_COUNT': '8'}, suite: 'core', timeout: 300)
small_core_filter = '[small]~[contract]~[tensor_cores]'
test('core races', python, args: [under_oclgrind, small_core_filter], suite: 'oclgrind', timeout: 1200)
if meson.is_cross_build()
  test('core', cleat_tests, args: small_core_filter, kwargs: emulated)
endif

test('tensor cores', cleat_tests, args: '[tensor_cores]', suite: 'operators', priority: 1, timeout: 1200)
# Only these get more than Oclgrind's 32 KB of local memory, which all other kernels must fit.
test(
  'tensor cores races',
  python,
  args: [files('oclgrind.py'), '--local-mem-size', '131072', cleat_tests, '[tensor_cores][small]'],
  suite: 'oclgrind',
  timeout: 1200,
)

cross_arguments = ['--programs', cross_programs, '--packages', meson.project_build_root() / 'cross', '--quick']
test('other GPUs', python, args: [files('../tools/cross/compile.py'), cross_arguments], suite: 'cross', timeout: 600)

# Mesa's front end serves most of the GPUs that cleat has profiles for. These are their models' products, and a reduction.
on_rusticl = ['gemm', 'gemm_lowp', 'gemm_blockwise', 'conv2d', 'attention', 'softmax']
foreach name : on_rusticl
  test(
    name + ' on Rusticl',
    find_program('../tools/tasks/on_driver'),
    args: ['rusticl', meson.project_build_root(), cleat_tests, '[' + name + '][small]'],
    env: {'CLEAT_TEST_VARIANTS': name in products ? 'gpu-registers' : 'gpu'},
    suite: 'rusticl',
    timeout: 600,
  )
endforeach

exit_order = executable('exit_order', 'exit_order.cpp', dependencies: tools_common_dep, override_options: ['optimization=0'])
test('exit order', exit_order, suite: 'core', timeout: 300)

pytest = find_program('pytest-3', 'pytest')
pytest_flags = ['-q', '-p', 'no:cacheprovider']
subdir('api/c')
subdir('fuzz')
subdir('install')
subdir('onnxruntime')
subdir('sanitizers')
subdir('structure')
subdir('tools')
if get_option('python')
  subdir('api/python')
endif

# The linters are tests too, so that CI has one pool of jobs.
foreach linter : ['clang-tidy', 'clang-format', 'layering', 'mypy', 'ruff', 'shellcheck']
  lint = find_program('../tools/tasks/lint')
  test(linter, lint, args: [linter, meson.project_build_root()], suite: 'lint', priority: 3, timeout: 1800)
endforeach

# No test touches the user's cache of programs, or writes among the sources.
isolated = {'CLEAT_CACHE_DIR': '', 'PYTHONDONTWRITEBYTECODE': '1'}
# Meson would fill freed memory with a random byte. LLVM's SPIR-V translator 14, in Intel's compiler, reads an
# instruction that it has freed, and crashes if the byte is from 1 to 3.
isolated += {'MALLOC_PERTURB_': '165'}
add_test_setup('default', exclude_suites: ['cross', 'install', 'lint', 'oclgrind', 'rusticl', 'sanitizers'], env: isolated, is_default: true)
add_test_setup('everything', env: isolated)

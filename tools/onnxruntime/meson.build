# Not include_directories, which refuses an absolute path into the source tree, where a build folder often is.
prefix = get_option('onnxruntime_prefix')
onnxruntime_args = []
foreach folder : ['include/onnxruntime/core/session', 'include/onnxruntime', 'include']
  if onnxruntime_args == [] and fs.is_file(prefix / folder / 'onnxruntime_ep_c_api.h')
    onnxruntime_args = ['-isystem', prefix / folder]
  endif
endforeach

wanted = get_option('onnxruntime').disable_auto_if(meson.is_subproject()).require(
  onnxruntime_args != [] and cpp.get_define('ORT_API_VERSION', prefix: '#include <onnxruntime_c_api.h>', args: onnxruntime_args).to_int() >= 24,
  error_message: 'The headers of ONNX Runtime 1.24 or later are not under @0@; set -Donnxruntime_prefix'.format(prefix),
)
if wanted.disabled()
  subdir_done()
endif

provider_sources = files(
  'graph/claim.cpp',
  'graph/patterns.cpp',
  'graph/trial.cpp',
  'plugin/factory.cpp',
  'plugin/ort.cpp',
  'plugin/provider.cpp',
  'plugin/reading.cpp',
  'program/assembly.cpp',
  'program/evaluator.cpp',
  'program/fusion.cpp',
  'program/host_calls.cpp',
  'program/integer_calls.cpp',
  'program/program.cpp',
  'program/views.cpp',
  'program/widening.cpp',
  'rules/elementwise.cpp',
  'rules/lowering.cpp',
  'rules/movement.cpp',
  'rules/normalization.cpp',
  'rules/products.cpp',
  'rules/quantized.cpp',
  'rules/recurrent.cpp',
  'rules/reductions.cpp',
  'rules/views.cpp',
  'rules/windows.cpp',
  'runtime/configuration.cpp',
  'runtime/engine.cpp',
  'runtime/options.cpp',
  'runtime/subgraph.cpp',
  'text.cpp',
)
provider_args = [onnxruntime_args, '-DCLEAT_VERSION="@0@"'.format(meson.project_version())]
provider_link_args = ['-Wl,--no-undefined', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map']
provider = shared_module(
  'onnxruntime_ep_cleat',
  provider_sources,
  cpp_args: provider_args,
  dependencies: [host_dep, fmt_headers],
  implicit_include_directories: false,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: provider_link_args,
  link_depends: 'exports.map',
  install: true,
)

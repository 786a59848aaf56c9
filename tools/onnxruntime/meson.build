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

provider_sources = files('text.cpp')
foreach folder, names : {
  'tools/onnxruntime/program': ['assembly', 'evaluator', 'host_calls', 'program', 'views'],
  'tools/onnxruntime/import/rules': [
    'dependent', 'dynamic_quantization', 'einsum', 'elementwise', 'generators', 'indexing', 'lowering', 'movement',
    'normalization', 'products', 'quantized', 'recurrent', 'reductions', 'sampling', 'signal',
    'transformers/attention', 'transformers/blockwise', 'transformers/decoding', 'transformers/transformer', 'views',
    'windows',
  ],
  'tools/onnxruntime/import': ['claim', 'cut', 'dry_run', 'open_sizes'],
  'tools/onnxruntime/memory': ['device_memory', 'pinned_memory', 'pool', 'run_context', 'staging'],
  'tools/onnxruntime/runtime': ['caches', 'configuration', 'engine', 'options', 'profile', 'stage', 'subgraph', 'weights'],
  'tools/onnxruntime/plugin': ['allocator', 'factory', 'ort', 'provider', 'reading'],
}
  provider_sources += configure_file(output: folder.underscorify() + '.cpp', command: [unity, folder, names], capture: true)
endforeach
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

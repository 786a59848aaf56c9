# Header-only, so that the programs need nothing but the ICD loader where they run.
fmt = declare_dependency(dependencies: fmt_headers, compile_args: '-DFMT_HEADER_ONLY')
tools_headers = include_directories('.', '..')

subdir('common')
subdir('onnxruntime')
if with_tools
  subdir('command')
  subdir('examples')
  subdir('bench')
  subdir('cross')
endif

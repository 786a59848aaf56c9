# Header-only, so that the programs need nothing but the ICD loader where they run.
fmt = declare_dependency(dependencies: fmt_headers, compile_args: '-DFMT_HEADER_ONLY')
cli11 = dependency('CLI11')
json = dependency('nlohmann_json')
tools_headers = include_directories('.')

subdir('common')
subdir('command')
subdir('examples')
if fs.exists('bench/meson.build')
  subdir('bench')
endif

# A library, so that the tests can give it operators that misbehave.
variant_search = static_library(
  'variant_search',
  files('tune/agreement.cpp', 'tune/rig.cpp', 'tune/search.cpp', 'tune/timing.cpp', 'tune/variant_names.cpp'),
  implicit_include_directories: false,
  dependencies: tools_common_dep,
)

command_sources = files(
  'call.cpp',
  'call_syntax.cpp',
  'canvas.cpp',
  'drawing.cpp',
  'execute.cpp',
  'listings.cpp',
  'main.cpp',
  'manual.cpp',
  'markdown.cpp',
  'quantization.cpp',
  'tensor_file.cpp',
  'tune/tasks.cpp',
  'tune/tune.cpp',
)
command_deps = [
  pictures_dep,
  cli11,
  workloads_dep,
  declare_dependency(link_with: variant_search),
  declare_dependency(compile_args: '-DCLEAT_VERSION="@0@"'.format(meson.project_version())),
]

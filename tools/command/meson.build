command_sources = files(
  'call.cpp',
  'execute.cpp',
  'listings.cpp',
  'main.cpp',
  'manual.cpp',
  'markdown.cpp',
  'quantization.cpp',
)
command_deps = [
  tools_common_dep,
  cli11,
  declare_dependency(compile_args: '-DCLEAT_VERSION="@0@"'.format(meson.project_version())),
]

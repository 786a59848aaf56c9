command_sources = files(
  'call.cpp',
  'canvas.cpp',
  'drawing.cpp',
  'execute.cpp',
  'listings.cpp',
  'main.cpp',
  'manual.cpp',
  'markdown.cpp',
  'quantization.cpp',
  'tensor_file.cpp',
)
command_deps = [
  pictures_dep,
  cli11,
  declare_dependency(compile_args: '-DCLEAT_VERSION="@0@"'.format(meson.project_version())),
]

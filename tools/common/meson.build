tools_common_deps = [cleat_dep, fmt]
tools_common_dep = declare_dependency(
  link_with: static_library(
    'tools_common',
    files('command_line.cpp', 'device.cpp', 'elements.cpp', 'errors.cpp', 'files.cpp', 'npy.cpp'),
    include_directories: tools_headers,
    implicit_include_directories: false,
    dependencies: [tools_common_deps, cli11],
  ),
  include_directories: tools_headers,
  dependencies: tools_common_deps,
)

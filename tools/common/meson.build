tools_common_deps = [cleat_dep, fmt]
tools_common_dep = declare_dependency(
  link_with: static_library(
    'tools_common',
    files('device.cpp', 'elements.cpp', 'errors.cpp'),
    include_directories: tools_headers,
    implicit_include_directories: false,
    dependencies: tools_common_deps,
  ),
  include_directories: tools_headers,
  dependencies: tools_common_deps,
)

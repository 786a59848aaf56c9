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

# Apart from the rest, so that only the programs that handle pictures compile stb.
stb = dependency('stb', static: true, include_type: 'system')
pictures_dep = declare_dependency(
  link_with: static_library(
    'pictures',
    files('netpbm.cpp', 'picture.cpp', 'picture_damage.cpp', 'stb.cpp'),
    implicit_include_directories: false,
    dependencies: [tools_common_dep, stb.partial_dependency(compile_args: true, includes: true)],
  ),
  dependencies: tools_common_dep,
)

workloads_dep = declare_dependency(
  link_with: static_library('workloads', 'workloads.cpp', implicit_include_directories: false, dependencies: [tools_common_dep, json]),
  dependencies: [tools_common_dep, json],
)

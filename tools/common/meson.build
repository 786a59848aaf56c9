# What the ONNX Runtime plug-in needs too, which is often built without the programs.
host_dep = declare_dependency(
  link_with: static_library(
    'host',
    files('device.cpp', 'elements.cpp', 'errors.cpp', 'interruption.cpp', 'status.cpp'),
    include_directories: tools_headers,
    implicit_include_directories: false,
    dependencies: [cleat_dep, fmt],
    build_by_default: false,
  ),
  include_directories: tools_headers,
  dependencies: cleat_dep,
)
if not with_tools
  subdir_done()
endif

cli11 = dependency('CLI11')
json = dependency('nlohmann_json')
tools_common_dep = declare_dependency(
  link_with: static_library(
    'tools_common',
    files('command_line.cpp', 'files.cpp', 'npy.cpp'),
    implicit_include_directories: false,
    dependencies: [host_dep, fmt, cli11],
  ),
  dependencies: [host_dep, fmt],
)

# Apart from the rest, so that only the programs that handle pictures compile stb.
stb = dependency('stb', static: true, include_type: 'system')
pictures_dep = declare_dependency(
  link_with: static_library(
    'pictures',
    files('netpbm.cpp', 'orientation.cpp', 'picture.cpp', 'picture_damage.cpp', 'picture_parts.cpp', 'stb.cpp'),
    implicit_include_directories: false,
    dependencies: [tools_common_dep, dependency('libexif'), stb.partial_dependency(compile_args: true, includes: true)],
  ),
  dependencies: tools_common_dep,
)

workloads_dep = declare_dependency(
  link_with: static_library(
    'workloads',
    files('workload_call.cpp', 'workloads.cpp'),
    implicit_include_directories: false,
    dependencies: [tools_common_dep, json],
  ),
  dependencies: [tools_common_dep, json],
)

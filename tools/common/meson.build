# What the ONNX Runtime plug-in needs too, which is often built without the programs.
names = ['device', 'elements', 'errors', 'interruption', 'status']
host = configure_file(output: 'host.cpp', command: [unity, 'tools/common', names], capture: true)
host_dep = declare_dependency(
  link_with: static_library(
    'host',
    host,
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
names = ['command_line', 'files', 'npy', 'timing']
common = configure_file(output: 'tools_common.cpp', command: [unity, 'tools/common', names], capture: true)
tools_common_dep = declare_dependency(
  link_with: static_library(
    'tools_common',
    common,
    implicit_include_directories: false,
    dependencies: [host_dep, fmt, cli11],
  ),
  dependencies: [host_dep, fmt],
)

# Apart from the rest, so that only the programs that handle pictures compile stb.
stb = dependency('stb', static: true, include_type: 'system')
names = ['netpbm', 'orientation', 'picture', 'picture_damage', 'picture_parts']
pictures = configure_file(output: 'tools_common_picture.cpp', command: [unity, 'tools/common/picture', names], capture: true)
pictures_dep = declare_dependency(
  link_with: static_library(
    'pictures',
    [pictures, 'picture/stb.cpp'],
    implicit_include_directories: false,
    dependencies: [tools_common_dep, dependency('libexif'), stb.partial_dependency(compile_args: true, includes: true)],
  ),
  dependencies: tools_common_dep,
)

names = ['workload_call', 'workloads']
workloads = configure_file(output: 'tools_common_workloads.cpp', command: [unity, 'tools/common/workloads', names], capture: true)
workloads_dep = declare_dependency(
  link_with: static_library(
    'workloads',
    workloads,
    implicit_include_directories: false,
    dependencies: [tools_common_dep, json],
  ),
  dependencies: [tools_common_dep, json],
)

project(
  'cleat',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'b_ndebug=if-release', 'warning_level=3'],
)
major_version = meson.project_version().split('.')[0]

fs = import('fs')
cpp = meson.get_compiler('cpp')
python = find_program('python3')

# No host replaces one of our functions, so calls among them may be inlined.
add_project_arguments(cpp.get_supported_arguments('-fno-semantic-interposition'), language: 'cpp')

opencl = dependency('OpenCL')
threads = dependency('threads')
# Header-only and private, so that the core links the ICD loader alone.
fmt_headers = dependency('fmt').partial_dependency(includes: true)
json_headers = dependency('nlohmann_json').partial_dependency(includes: true)
xxhash_headers = dependency('libxxhash').partial_dependency(includes: true)
cpp.has_header('CL/opencl.hpp', dependencies: opencl, required: true)

unity = find_program('tools/tasks/unity')

sources = []
subdir('cl_kernels')
subdir('helpers')
subdir('kernels')
subdir('operators')
subdir('api/c')

public_headers = include_directories('api')
library_deps = [opencl, threads, fmt_headers, json_headers, xxhash_headers]
export_map = files('api/exports.map')
export_args = '-Wl,--version-script=' + meson.current_source_dir() / 'api/exports.map'
libcleat = both_libraries(
  'cleat',
  sources,
  include_directories: public_headers,
  dependencies: library_deps,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: export_args,
  link_depends: export_map,
  version: meson.project_version(),
  soversion: major_version,
  install: true,
)
install_headers('api/cleat.h')
install_subdir('api/cleat', install_dir: get_option('includedir'), install_tag: 'devel')
subdir('tools/packaging')

interface = declare_dependency(include_directories: public_headers, dependencies: [opencl, threads])
# Our own programs link statically, so that they need no library path. A parent project has the choice.
cleat_dep = declare_dependency(link_with: libcleat.get_static_lib(), dependencies: interface)
cleat_shared_dep = declare_dependency(link_with: libcleat.get_shared_lib(), dependencies: interface)
meson.override_dependency('cleat', get_option('default_library') == 'static' ? cleat_dep : cleat_shared_dep)

with_tools = get_option('tools').disable_auto_if(meson.is_subproject()).allowed()
subdir('tools')
if with_tools
  # Here and not in tools/, so that it is built as build/cleat.
  cleat_command = executable(
    'cleat',
    command_sources,
    dependencies: command_deps,
    implicit_include_directories: false,
    install: true,
    install_tag: get_option('python') ? 'python-runtime' : 'runtime',
  )
endif
if get_option('python')
  subdir('api/python')
endif
if get_option('tests')
  subdir('test')
endif

project(
  'cleat',
  'cpp',
  version: '0.0.1',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=3', 'default_library=static'],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
python = find_program('python3')

opencl = dependency('OpenCL')
threads = dependency('threads')
# Header-only and private, so that the core links the ICD loader alone.
fmt_headers = dependency('fmt').partial_dependency(includes: true)
json_headers = dependency('nlohmann_json').partial_dependency(includes: true)
cpp.has_header('CL/opencl.hpp', dependencies: opencl, required: true)

# Such as 'nn/softmax', from the one list of operators.
operators = []
foreach line : fs.read('api/cleat/operators.hpp').split('\n')
  if line.startswith('#include <cleat/')
    operators += line.split('<cleat/')[1].split('.hpp')[0]
  endif
endforeach

sources = []
subdir('cl_kernels')
subdir('helpers')
subdir('kernels')
subdir('operators')

public_headers = include_directories('api')
libcleat = library(
  'cleat',
  sources,
  include_directories: public_headers,
  dependencies: [opencl, threads, fmt_headers, json_headers],
)
cleat_dep = declare_dependency(link_with: libcleat, include_directories: public_headers, dependencies: [opencl, threads])

if get_option('tools')
  subdir('tools')
  # Here and not in tools/, so that it is built as build/cleat.
  cleat_command = executable('cleat', command_sources, dependencies: command_deps, implicit_include_directories: false)
endif
if get_option('tests')
  subdir('test')
endif

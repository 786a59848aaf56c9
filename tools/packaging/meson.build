# What lets other builds find an installed cleat.

# Spelled out, because Meson would list the header-only dependencies too, which no consumer needs.
import('pkgconfig').generate(
  name: 'cleat',
  description: 'Stateless OpenCL operators for runtimes that own their memory',
  libraries: ['-L${libdir}', '-lcleat', opencl],
  libraries_private: ['-lstdc++', '-lm', threads],
)

cmake_package = {
  'VERSION': meson.project_version(),
  'MAJOR': major_version,
  'INCLUDEDIR': get_option('includedir'),
  'LIBDIR': get_option('libdir'),
}
import('cmake').configure_package_config_file(name: 'cleat', input: 'cleatConfig.cmake.in', configuration: cmake_package)
# Our own, because Meson's helper for this file needs CMake to be installed.
configure_file(
  input: 'cleatConfigVersion.cmake.in',
  output: '@BASENAME@',
  configuration: cmake_package,
  format: 'cmake@',
  install_dir: get_option('libdir') / 'cmake/cleat',
  install_tag: 'devel',
)

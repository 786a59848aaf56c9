c_api = configure_file(
  output: 'api_c.cpp',
  command: [unity, 'api/c', [
    'arguments', 'catalog', 'context', 'descriptors', 'host', 'operator', 'planner', 'run', 'sequence', 'status',
    'store',
  ]],
  capture: true,
)
sources += c_api
sources += configure_file(input: 'version.cpp.in', output: 'version.cpp', configuration: {'VERSION': meson.project_version()})

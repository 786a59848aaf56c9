sources += files(
  'arguments.cpp',
  'catalog.cpp',
  'context.cpp',
  'descriptors.cpp',
  'host.cpp',
  'operator.cpp',
  'planner.cpp',
  'run.cpp',
  'sequence.cpp',
  'status.cpp',
  'store.cpp',
)
sources += configure_file(input: 'version.cpp.in', output: 'version.cpp', configuration: {'VERSION': meson.project_version()})

# A library, so that the tests can give it operators that misbehave.
names = ['agreement', 'harness', 'search', 'tuning_file']
search = configure_file(output: 'search.cpp', command: [unity, 'tools/command/tune', names], capture: true)
names = ['exclusion', 'peaks', 'reference', 'report', 'survey', 'verdict']
survey = configure_file(output: 'survey.cpp', command: [unity, 'tools/command/check', names], capture: true)
variant_search = static_library(
  'variant_search',
  [search, survey],
  implicit_include_directories: false,
  dependencies: tools_common_dep,
)

command_sources = []
foreach folder, names : {
  'tools/command': [
    'call', 'call_syntax', 'canvas', 'drawing', 'execute', 'listings', 'main', 'manual', 'markdown', 'quantization',
    'tensor_file',
  ],
  'tools/command/check': ['calls', 'check'],
  'tools/command/tune': ['recorded_call', 'tasks', 'tune'],
}
  command_sources += configure_file(output: folder.underscorify() + '.cpp', command: [unity, folder, names], capture: true)
endforeach
command_deps = [
  pictures_dep,
  cli11,
  workloads_dep,
  declare_dependency(link_with: variant_search),
  declare_dependency(compile_args: '-DCLEAT_VERSION="@0@"'.format(meson.project_version())),
]

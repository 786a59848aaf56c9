programs = configure_file(output: 'cross.cpp', command: [unity, 'tools/cross', ['driver', 'programs']], capture: true)
cross_programs = executable(
  'programs',
  programs,
  dependencies: [resnet50_dep, llama_dep],
  override_options: ['optimization=0'],
)

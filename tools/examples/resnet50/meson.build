# The network alone, which the benchmark runs too.
names = ['network', 'safetensors', 'weights']
network = configure_file(output: 'resnet50_network.cpp', command: [unity, 'tools/examples/resnet50', names], capture: true)
resnet50_dep = declare_dependency(
  link_with: static_library(
    'resnet50_network',
    network,
    dependencies: [tools_common_dep, json],
  ),
  dependencies: tools_common_dep,
)

names = ['main', 'model', 'picture', 'server']
program = configure_file(output: 'tools_examples_resnet50.cpp', command: [unity, 'tools/examples/resnet50', names], capture: true)
resnet50_example = executable(
  'resnet50',
  program,
  dependencies: [resnet50_dep, pictures_dep, cli11, json, stb],
)

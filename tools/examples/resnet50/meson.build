# The network alone, which the benchmark runs too.
resnet50_dep = declare_dependency(
  link_with: static_library(
    'resnet50_network',
    files('network.cpp', 'safetensors.cpp', 'weights.cpp'),
    dependencies: [tools_common_dep, json],
  ),
  dependencies: tools_common_dep,
)

resnet50_example = executable(
  'resnet50',
  files('main.cpp', 'model.cpp', 'picture.cpp', 'server.cpp'),
  dependencies: [resnet50_dep, pictures_dep, cli11, json, stb],
)

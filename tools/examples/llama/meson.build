# The model alone, which the benchmark and the tests run too.
names = ['model', 'network']
model = configure_file(output: 'llama_model.cpp', command: [unity, 'tools/examples/llama', names], capture: true)
llama_dep = declare_dependency(
  link_with: static_library('llama_model', model, dependencies: tools_common_dep),
  dependencies: tools_common_dep,
)

llama_example = executable('llama', 'main.cpp', dependencies: [llama_dep, json])

bench_sources = []
foreach folder, names : {
  'tools/bench': ['benchmark', 'cache', 'device', 'host_tensor', 'main', 'memory_watch', 'report', 'runner', 'subprocess'],
  'tools/bench/peers': ['absent', 'blas', 'copy', 'plain', 'python'],
  'tools/bench/probes': ['building', 'overhead', 'planning', 'probes', 'reconfigure', 'recorder', 'soak', 'startup'],
  'tools/bench/problems': ['check', 'encoder', 'gemm', 'llm', 'lstm', 'network', 'operators', 'problem', 'random_gemm'],
  'tools/bench/problems/vision': ['filter', 'people', 'scene', 'tracking'],
}
  bench_sources += configure_file(output: folder.underscorify() + '.cpp', command: [unity, folder, names], capture: true)
endforeach
bench_sources += vcs_tag(
  command: ['git', 'describe', '--always', '--dirty', '--abbrev=12', '--exclude=*'],
  fallback: 'unknown',
  input: 'commit.hpp.in',
  output: 'commit.hpp',
)
bench_deps = [tools_common_dep, llama_dep, resnet50_dep, workloads_dep, cli11, dependency('dl')]
bench_args = []

clblast = dependency('clblast', required: false)
if clblast.found()
  bench_sources += files('peers/clblast.cpp')
  bench_deps += clblast
  bench_args += '-DCLBLAST_RELEASE="@0@"'.format(clblast.version())
endif
openblas = dependency('openblas', required: false, include_type: 'system')
if openblas.found()
  bench_sources += files('peers/openblas.cpp')
  bench_deps += openblas.partial_dependency(compile_args: true)
  bench_args += '-DOPENBLAS_RELEASE="@0@"'.format(openblas.version())
endif

bench_sources += [fs.copyfile('workloads.json'), fs.copyfile('soak.json')]
peer_scripts = [
  'llama_cpp_peer', 'models', 'onnx_models', 'onnx_rows', 'onnxruntime_peer', 'opencv_peer', 'protocol', 'provider_llama',
  'provider_peer', 'pytorch_llama', 'pytorch_networks', 'pytorch_operators', 'pytorch_peer', 'seeded_llama',
]
foreach script : peer_scripts
  bench_sources += fs.copyfile('peers/scripts' / script + '.py')
endforeach

peer_modules = []
foreach name : ['launch_watch', 'transfer_switch']
  peer_modules += shared_module(
    name,
    'peers' / name + '.cpp',
    name_prefix: '',
    dependencies: [opencl, dependency('dl')],
    build_by_default: false,
  )
endforeach

# Apart, because they take seconds even with their loops vectorized.
names = ['encoder_reference', 'network_reference', 'vision/people_reference']
slow_references = configure_file(output: 'references.cpp', command: [unity, 'tools/bench/problems', names], capture: true)
references = static_library(
  'references',
  slow_references,
  dependencies: resnet50_dep,
  override_options: ['optimization=3'],
  build_by_default: false,
)

cleat_bench = executable(
  'cleat_bench',
  bench_sources,
  cpp_args: bench_args,
  dependencies: bench_deps,
  link_with: references,
  link_depends: peer_modules,
  build_by_default: false,
)

bench_sources = files(
  'benchmark.cpp',
  'check.cpp',
  'device.cpp',
  'gemm.cpp',
  'host_tensor.cpp',
  'lstm.cpp',
  'main.cpp',
  'network.cpp',
  'overhead.cpp',
  'peers/absent.cpp',
  'peers/blas.cpp',
  'peers/copy.cpp',
  'peers/python.cpp',
  'problem.cpp',
  'random_gemm.cpp',
  'recorder.cpp',
  'report.cpp',
  'runner.cpp',
  'timing.cpp',
  'vision/filter.cpp',
  'vision/people.cpp',
  'vision/scene.cpp',
  'vision/tracking.cpp',
)
bench_sources += vcs_tag(
  command: ['git', 'describe', '--always', '--dirty', '--abbrev=12', '--exclude=*'],
  fallback: 'unknown',
  input: 'commit.hpp.in',
  output: 'commit.hpp',
)
bench_deps = [tools_common_dep, resnet50_dep, workloads_dep, cli11, dependency('dl')]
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

peer_scripts = ['peers/onnxruntime_peer.py', 'peers/opencv_peer.py', 'peers/protocol.py', 'peers/pytorch_peer.py']
foreach data : ['workloads.json'] + peer_scripts
  bench_sources += fs.copyfile(data)
endforeach

launch_watch = shared_module(
  'launch_watch',
  'peers/launch_watch.cpp',
  name_prefix: '',
  dependencies: [opencl, dependency('dl')],
  build_by_default: false,
)

# Apart, because they take seconds even with their loops vectorized.
references = static_library(
  'references',
  'network_reference.cpp',
  'vision/people_reference.cpp',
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
  link_depends: launch_watch,
  build_by_default: false,
)

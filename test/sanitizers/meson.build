# The library is compiled again for each sanitizer, and linked with the tests' ordinary objects, which would take twice
# as long to compile. It comes first, so that the linker keeps its copy of each inline function. Built only by name.
asan = ['-fsanitize=address,undefined,float-cast-overflow', '-fno-sanitize-recover=all', '-D_GLIBCXX_ASSERTIONS']
sanitizers = {'asan': asan, 'tsan': ['-fsanitize=thread']}
on_demand = {'override_options': ['optimization=0'], 'build_by_default': false}

instrumented = {}
foreach name, flags : sanitizers
  copy = static_library(
    'cleat_' + name,
    sources,
    cpp_args: [flags, '-g1'],
    cpp_pch: standard_headers,
    include_directories: [public_headers, include_directories('../..')],
    dependencies: library_deps,
    kwargs: on_demand,
  )
  instrumented += {name: copy.extract_all_objects(recursive: false)}
  executable(
    'cleat_tests_' + name,
    objects: [instrumented[name], cleat_tests.extract_all_objects(recursive: false)],
    link_whole: references_lib,
    link_with: variant_search,
    link_args: flags,
    dependencies: suite_deps,
    kwargs: on_demand,
  )
  if is_variable('provider')
    shared_module(
      'provider_' + name,
      provider_sources,
      objects: instrumented[name],
      cpp_args: [provider_args, flags, '-g1'],
      cpp_pch: standard_headers,
      link_args: [provider_link_args, flags],
      dependencies: [host_dep, fmt_headers],
      name_prefix: '',
      kwargs: on_demand,
    )
  endif
endforeach

executable(
  'c_tests_asan',
  objects: [instrumented['asan'], c_tests.extract_all_objects(recursive: false)],
  link_args: asan,
  dependencies: c_test_deps,
  kwargs: on_demand,
)

# The tools' parsers too, which so take the place of those in the ordinary archives.
executable(
  'replay_asan',
  files(
    '../../tools/common/netpbm.cpp',
    '../../tools/common/npy.cpp',
    '../../tools/common/orientation.cpp',
    '../../tools/common/picture_damage.cpp',
    '../../tools/common/picture_parts.cpp',
    '../../tools/examples/resnet50/safetensors.cpp',
  ),
  objects: [instrumented['asan'], fuzz_replay.extract_all_objects(recursive: false)],
  cpp_args: [asan, '-g1'],
  link_args: asan,
  dependencies: fuzz_targets,
  kwargs: on_demand,
)

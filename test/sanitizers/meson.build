# The library is compiled again for each sanitizer, and linked with the tests' ordinary objects, which would take twice
# as long to compile. It comes first, so that the linker keeps its copy of each inline function. Built only by name.
asan = ['-fsanitize=address,undefined,float-cast-overflow', '-fno-sanitize-recover=all', '-D_GLIBCXX_ASSERTIONS']
on_demand = {'override_options': ['optimization=0', 'unity=on', 'unity_size=100'], 'build_by_default': false}

instrumented = {}
programs = {}
foreach name, flags : {'asan': asan, 'tsan': ['-fsanitize=thread']}
  copy = static_library(
    'cleat_' + name,
    sources,
    cpp_args: [flags, '-g1'],
    include_directories: [public_headers, include_directories('../..')],
    dependencies: library_deps,
    kwargs: on_demand,
  )
  instrumented += {name: copy.extract_all_objects(recursive: false)}
  programs += {'tests ' + name: executable(
    'cleat_tests_' + name,
    objects: [instrumented[name], cleat_tests.extract_all_objects(recursive: false)],
    link_whole: references_lib,
    link_with: variant_search,
    link_args: flags,
    dependencies: suite_deps,
    kwargs: on_demand,
  )}
  if is_variable('provider')
    programs += {'provider ' + name: shared_module(
      'provider_' + name,
      provider_sources,
      objects: instrumented[name],
      cpp_args: [provider_args, flags, '-g1'],
      link_args: [provider_link_args, flags],
      dependencies: [host_dep, fmt_headers],
      name_prefix: '',
      kwargs: on_demand,
    )}
  endif
endforeach

programs += {'c asan': executable(
  'c_tests_asan',
  objects: [instrumented['asan'], c_tests.extract_all_objects(recursive: false)],
  link_args: asan,
  dependencies: c_test_deps,
  kwargs: on_demand,
)}

# The tools' parsers too, which so take the place of those in the ordinary archives.
programs += {'replay asan': executable(
  'replay_asan',
  [pictures, common, files('../../tools/examples/resnet50/safetensors.cpp')],
  objects: [instrumented['asan'], fuzz_replay.extract_all_objects(recursive: false)],
  cpp_args: [asan, '-g1'],
  link_args: asan,
  dependencies: [fuzz_targets, stb.partial_dependency(compile_args: true, includes: true)],
  kwargs: on_demand,
)}

# The sanitizers see only host code, so these are chosen to reach all of that, and not for the kernels' results.
provider_folder = meson.project_source_root() / 'test/onnxruntime'
cheap_graphs = [
  [provider_folder / 'import/test_values.py', provider_folder / 'import/test_precision.py'],
  [provider_folder / 'runtime/test_outputs.py', '-k', 'not random and not nearest'],
]
threaded_graphs = [provider_folder / 'runtime', provider_folder / 'models/test_lstm.py', '-k', 'threads']
sanitized_tests = {
  'asan c': ['c asan', files('../helpers/select/tuning_v1.json')],
  'asan core': ['tests asan', core_filter],
  'asan operators': ['tests asan', '[contract][small],[contract][validation],[properties]'],
  'asan provider': ['provider asan', cheap_graphs],
  'asan replay': ['replay asan', fuzz_corpus],
  'tsan provider': ['provider tsan', threaded_graphs],
  'tsan threads': ['tests tsan', '[threads]'],
}
sanitized = []
foreach name, run : sanitized_tests
  if run[0] in programs
    sanitized += programs[run[0]]
    test(name, find_program('run'), args: [programs[run[0]].full_path(), run[1]], suite: 'sanitizers', priority: -1, timeout: 1800)
  endif
endforeach
alias_target('sanitized', sanitized)

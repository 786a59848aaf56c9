names = ['call', 'call_mutator', 'files', 'library']
fuzz_sources = configure_file(output: 'test_fuzz.cpp', command: [unity, 'test/fuzz', names], capture: true)
fuzz_targets = declare_dependency(
  link_with: static_library(
    'fuzz_targets',
    fuzz_sources,
    dependencies: [pictures_dep.partial_dependency(includes: true), cleat_dep, fmt_headers],
    override_options: ['optimization=1'],
  ),
  dependencies: [pictures_dep, resnet50_dep],
)

fuzz_corpus = custom_target(
  input: 'corpus.py',
  output: 'corpus',
  depend_files: files('calls.txt', '../helpers/select/tuning_v1.json'),
  command: [python, '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
)

fuzz_replay = executable('replay', 'replay.cpp', dependencies: fuzz_targets, override_options: ['optimization=0'])
test('fuzz replay', fuzz_replay, args: fuzz_corpus, suite: 'core', timeout: 300)

# For `tools/dev fuzz`, which configures a folder of its own with Clang.
executable('fuzzer', 'fuzzer.cpp', dependencies: fuzz_targets, link_args: '-fsanitize=fuzzer', build_by_default: false)

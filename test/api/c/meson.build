add_languages('c', native: false)

c99 = ['c_std=c99', 'optimization=0']
c_test_deps = [host_dep, cpp.find_library('m'), declare_dependency(link_args: '-Wl,--wrap=_Znwm')]

c_tests = executable(
  'c_tests',
  files('descriptors.c', 'device.cpp', 'heap.cpp', 'main.c', 'refusals.c', 'runs.c', 'sequences.c', 'stores.c', 'support.c'),
  dependencies: c_test_deps,
  override_options: c99,
)
test('c', c_tests, args: files('../../helpers/select/tuning_v1.json'), suite: 'c', timeout: 600)

c_example = executable('softmax', '../../../tools/examples/softmax.c', dependencies: cleat_shared_dep, override_options: c99)
example = {'C_EXAMPLE': c_example.full_path()}
test('c page', pytest, args: [pytest_flags, files('test_c_page.py')], env: example, depends: c_example, suite: 'c', timeout: 300)

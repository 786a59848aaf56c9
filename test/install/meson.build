# These build cleat anew, as docs/installing.md says. The first two compile all of it, so they start first.
foreach name : ['cross', 'subproject', 'prefix', 'pip']
  test(
    name,
    pytest,
    args: [pytest_flags, files('test_@0@.py'.format(name))],
    env: {
      'CLEAT_BUILD_DIR': meson.project_build_root(),
      'CLEAT_ONNXRUNTIME_PREFIX': is_variable('provider') ? get_option('onnxruntime_prefix') : '',
      'CLEAT_WERROR': get_option('werror').to_string(),
    },
    suite: 'install',
    priority: 2,
    timeout: 1800,
  )
endforeach

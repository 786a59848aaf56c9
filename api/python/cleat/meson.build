# The package is put together in the build folder just as it is installed.
installed = {
  'install': true,
  'install_dir': import('python').find_installation(pure: false).get_install_dir() / 'cleat',
  'install_tag': 'python-runtime',
}

# Linked anew, because a wheel cannot hold the symbolic links of a versioned library.
python_package = [
  shared_module(
    'cleat',
    link_whole: libcleat.get_static_lib(),
    dependencies: [opencl, threads],
    link_args: export_args,
    link_depends: export_map,
    kwargs: installed,
  ),
]

foreach file : [
  '__init__.py', '_arrays.py', '_calls.py', '_capi.py', '_catalog.py', '_device.py', '_error.py', '_events.py',
  '_header.py', '_operator.py', '_pack.py', '_planner.py', '_pool.py', '_provider.py', '_sequence.py', '_tensor_info.py',
  'check_model.py', 'py.typed', '../../cleat.h',
]
  python_package += fs.copyfile(file, kwargs: installed)
endforeach

if is_variable('provider')
  python_package += custom_target(
    input: provider,
    output: '@PLAINNAME@',
    command: ['cp', '@INPUT@', '@OUTPUT@'],
    kwargs: installed,
  )
endif

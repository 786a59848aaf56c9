subdir('cleat')
# With this on PYTHONPATH, the package can be imported from the build folder.
python_package_parent = meson.current_build_dir()

# Compiles kernels for GPUs that are not here.

# Unpacked, as Intel's would otherwise add a driver to those that the tests see.
provide_cross_compilers() {
    install_packages clang-15
    local package
    for package in intel-opencl-icd rocm-device-libs; do
        unpack_debian_packages "$build/cross/$package" bookworm amd64 "$package" ||
            refuse "cannot get $package from Debian 12"
    done
}

task_cross() {
    install_packages "${build_packages[@]}"
    provide_cross_compilers
    configure -Dtools=enabled
    compile tools/cross/programs
    python3 "$root/tools/cross/compile.py" --programs "$build/tools/cross/programs" --packages "$build/cross" "$@"
}

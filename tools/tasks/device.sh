# Sees that there is an OpenCL device to run on.

# Containers often have NVIDIA's driver but not the file that tells the OpenCL loader about it.
register_nvidia_driver() {
    local driver=libnvidia-opencl.so.1
    [[ -z ${OCL_ICD_VENDORS:-} && $(/sbin/ldconfig -p) == *"$driver"* ]] || return 0
    grep -qs libnvidia-opencl /etc/OpenCL/vendors/*.icd && return
    export OCL_ICD_VENDORS=$build/vendors
    say "Registering NVIDIA's OpenCL driver: OCL_ICD_VENDORS=$OCL_ICD_VENDORS"
    mkdir -p "$OCL_ICD_VENDORS"
    echo "$driver" >"$OCL_ICD_VENDORS/nvidia.icd"
}

ensure_device() {
    register_nvidia_driver
    CLEAT_DEVICE='' "$build/cleat" devices &>/dev/null && return
    say "No OpenCL driver offers a device, so PoCL will run the kernels on the CPU"
    [[ ${OCL_ICD_VENDORS:-} != "$build/vendors" ]] || unset OCL_ICD_VENDORS
    install_packages pocl-opencl-icd
}

# use_conda_driver NAME PACKAGE
use_conda_driver() {
    local prefix=$build/driver-$1
    install_conda_packages "$prefix" "$2" || refuse "cannot install $2 from conda-forge with micromamba"
    # The driver needs a newer C++ runtime than a program would load. The rest of the prefix stays out of sight.
    mkdir -p "$prefix/runtime"
    ln -sf ../lib/libstdc++.so.6 ../lib/libgcc_s.so.1 "$prefix/runtime"
    export LD_LIBRARY_PATH=$prefix/runtime${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors
}

use_pocl3() {
    install_packages pocl-opencl-icd
    [[ $(dpkg-query -W -f '${Version}' pocl-opencl-icd) == 3.* ]] || refuse "this system's PoCL is not PoCL 3"
    export OCL_ICD_VENDORS=$build/driver-pocl3
    mkdir -p "$OCL_ICD_VENDORS"
    cp /etc/OpenCL/vendors/pocl.icd "$OCL_ICD_VENDORS"
}

# use_rusticl NAME DEBIAN_RELEASE
use_rusticl() {
    local prefix=$build/driver-$1
    unpack_debian_packages "$prefix" "$2" "$(dpkg --print-architecture)" mesa-opencl-icd ||
        refuse "cannot get mesa-opencl-icd from Debian $2"
    # Mesa looks for its files in /usr, and may need a newer C library. So it is laid over /usr, for the tests alone.
    # shellcheck disable=SC2016 # The inner shell expands them.
    on_driver=(unshare --map-root-user --mount
        sh -c 'mount -t overlay overlay -o "lowerdir=$0/usr:/usr" /usr && exec "$@"' "$prefix")
    "${on_driver[@]}" true || refuse "the driver $1 needs user namespaces and overlayfs"
    export OCL_ICD_VENDORS=$prefix/vendors RUSTICL_ENABLE=llvmpipe
    mkdir -p "$OCL_ICD_VENDORS"
    cp "$prefix/etc/OpenCL/vendors/rusticl.icd" "$OCL_ICD_VENDORS"
    # All of Mesa's own passes still run. These spare LLVM's code generator three quarters of its time.
    export GALLIVM_PERF=${GALLIVM_PERF-nopt} LP_NATIVE_VECTOR_WIDTH=${LP_NATIVE_VECTOR_WIDTH-128}
    export MESA_SHADER_CACHE_DIR=${MESA_SHADER_CACHE_DIR:-$prefix/cache}
}

# use_emulated_pocl PREFIX: Debian's arm64 PoCL, which is unpacked there.
use_emulated_pocl() {
    unset CLEAT_DEVICE OCL_ICD_FILENAMES
    # By its full path, from which PoCL finds its other files.
    export OCL_ICD_VENDORS=$1/usr/lib/aarch64-linux-gnu/libpocl.so.2
    # What an emulated program starts runs natively, so PoCL links with the cross compiler's ld and libgcc.
    LIBRARY_PATH=$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)")
    export LIBRARY_PATH COMPILER_PATH=/usr/aarch64-linux-gnu/bin
    export POCL_CACHE_DIR=${POCL_CACHE_DIR:-$1/cache} POCL_EXTRA_BUILD_FLAGS=${POCL_EXTRA_BUILD_FLAGS--cl-opt-disable}
}

# What a command that uses the driver must start with.
on_driver=()

# Hides every other driver from the programs that follow, and so from every test.
use_driver() {
    unset CLEAT_DEVICE OCL_ICD_FILENAMES
    case $1 in
    pocl3) use_pocl3 ;;
    pocl7) use_conda_driver pocl7 pocl-cpu=7 ;;
    intel) use_conda_driver intel intel-opencl-rt=2026 ;;
    rusticl) use_rusticl rusticl trixie ;;
    rusticl22) use_rusticl rusticl22 bookworm ;;
    esac
    "${on_driver[@]}" "$build/cleat" devices >&2 || refuse "the driver $1 offers no device on this machine"
}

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

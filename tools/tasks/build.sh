# Configures and compiles.

build_packages=(ccache g++ meson ninja-build pkgconf python3 ocl-icd-opencl-dev opencl-clhpp-headers libfmt-dev
    libcli11-dev nlohmann-json3-dev libstb-dev libexif-dev libxxhash-dev)

# The wheel and the installation tests compile the same files with the same flags, and so find them here.
export CCACHE_DIR=${CCACHE_DIR:-$build/ccache}

common_options=()
[[ ${CI:-} != true ]] || common_options+=(-Dwerror=true)

# Meson looks for optional packages only while it configures, so a task that passes options always has it look again.
configure() {
    local options=("$@" "${common_options[@]}")
    if [[ -f $build/build.ninja ]]; then
        (($# > 0)) || return 0
        options+=(--reconfigure)
    fi
    say "Configuring $build"
    meson setup "${options[@]}" "$build" "$root" >&2
}

# The tools, the Python package and, if its headers can be had, the ONNX Runtime provider. CI insists on that.
configure_everything() {
    local prefix provider=(-Donnxruntime=disabled)
    if prefix=$(onnxruntime_prefix); then
        provider=(-Donnxruntime=enabled "-Donnxruntime_prefix=$prefix")
    elif [[ ${CI:-} == true ]]; then
        refuse "cannot get ONNX Runtime's headers, and CI must build the provider"
    else
        say "Going on without the ONNX Runtime provider, whose tests and benchmarks will be skipped"
    fi
    configure -Dtools=enabled -Dpython=true "${provider[@]}" "$@"
}

# configure_for_aarch64 PREFIX: the tests, against the arm64 packages that are unpacked there, to be run by qemu.
configure_for_aarch64() {
    local link
    # Absolute links, such as libm.so, would lead out of the prefix.
    find "$1" -lname '/*' | while read -r link; do ln -sfnr "$1$(readlink "$link")" "$link"; done
    # The CPU is a common board's, as qemu's default has every extension.
    [[ -f $1/sysroot.ini ]] || cat >"$1/sysroot.ini" <<INI
[binaries]
c = ['ccache', 'aarch64-linux-gnu-gcc', '--sysroot=$1']
cpp = ['ccache', 'aarch64-linux-gnu-g++', '--sysroot=$1']
exe_wrapper = ['qemu-aarch64', '-cpu', 'cortex-a72', '-L', '$1']
[properties]
sys_root = '$1'
pkg_config_libdir = ['$1/usr/lib/aarch64-linux-gnu/pkgconfig', '$1/usr/share/pkgconfig']
INI
    configure --cross-file "$root/tools/cross/aarch64-linux-gnu.ini" --cross-file "$1/sysroot.ini" \
        -Dtools=enabled -Dtests=true -Donnxruntime=disabled
}

compile() {
    say "Building"
    ninja -C "$build" "$@" >&2
}

build_programs() {
    install_packages "${build_packages[@]}"
    configure
    compile cleat tools/examples/softmax tools/examples/resnet50/resnet50
    ensure_device
}

task_build() {
    (($# == 0)) || refuse "build takes no arguments"
    build_programs
    say "Built $build/cleat"
}

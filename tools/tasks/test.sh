# Runs the tests, first getting what the chosen ones need.

test_packages=(catch2 libonnx-dev libonnx-testdata libprotobuf-dev oclgrind python3-numpy python3-pytest)
install_test_packages=(cmake g++-aarch64-linux-gnu git python3-venv)
arm64_packages=(pocl-opencl-icd ocl-icd-opencl-dev libfmt-dev libonnx-dev libprotobuf-dev libxxhash-dev libexif-dev
    libstb-dev catch2 libcli11-dev nlohmann-json3-dev)
opencv_wheel=opencv-python-headless==4.11.0.86

# provide_for TESTS: gets what those need, as `meson test --list` names them.
provide_for() {
    if [[ $1 == *opencv* ]]; then
        # OpenCV's own wheel needs only NumPy, which the tests have, where python3-opencv brings over 150 packages.
        install_python_packages "$build/venv-opencv" --no-deps "$opencv_wheel"
        sample_pictures >/dev/null || refuse "cannot get the sample pictures from the package opencv-doc"
    fi
    [[ $1 != *:install* ]] || install_packages "${install_test_packages[@]}"
    [[ $1 != *:cross* ]] || provide_cross_compilers
    [[ $1 != *:rusticl* ]] || (use_rusticl rusticl trixie)
    [[ $1 != *:chat* ]] || install_chat_packages
    [[ $1 != *:lint* ]] || provide_linters "$1"
    [[ ! $1 =~ [:+](chat|onnxruntime|python|sanitizers) ]] || test_python >/dev/null ||
        refuse "cannot install test/requirements.txt"
}

use_opencv() {
    local modules
    modules=$("$build/venv-opencv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
    CLEAT_PICTURES=$(sample_pictures)
    export CLEAT_PICTURES PYTHONPATH=$modules${PYTHONPATH:+:$PYTHONPATH}
}

test_on_aarch64() {
    local prefix=$build/driver-aarch64 build=$build/aarch64
    install_packages ccache g++-aarch64-linux-gnu meson ninja-build pkgconf python3-pytest qemu-user
    unpack_debian_packages "$prefix" bookworm arm64 "${arm64_packages[@]}" || refuse "cannot get Debian's arm64 packages"
    configure_for_aarch64 "$prefix"
    compile test/cleat_tests
    use_emulated_pocl "$prefix"
    meson test -C "$build" --no-rebuild --print-errorlogs --suite emulated "$@"
}

task_test() {
    local chosen driver='' arguments=() targets=(all)
    while (($# > 0)); do
        case $1 in
        --driver=*) set -- --driver "${1#*=}" "${@:2}" && continue ;;
        --driver)
            driver=${2:-}
            [[ $driver =~ ^(pocl3|pocl7|intel|rusticl|rusticl22|oclgrind|aarch64)$ ]] ||
                refuse "${driver:+unknown driver \"$driver\"; }--driver takes pocl3, pocl7, intel, rusticl," \
                    "rusticl22, oclgrind or aarch64"
            shift
            ;;
        *) arguments+=("$1") ;;
        esac
        shift
    done
    set -- "${arguments[@]}"
    [[ ! $driver =~ oclgrind|aarch64 || $* != *--suite* ]] ||
        refuse "--driver $driver has a suite of its own, and takes no other"
    if [[ $driver == aarch64 ]]; then
        test_on_aarch64 "$@"
        return
    fi

    install_packages "${build_packages[@]}" "${test_packages[@]}"
    [[ ! $* =~ everything|lint|tidy ]] || install_packages "${bench_packages[@]}" # Their peers' sources are linted too.
    configure_everything -Dtests=true
    [[ $driver != oclgrind ]] || set -- --suite oclgrind "$@" # Its suite has the small shapes, and starts it.
    chosen=$(meson test -C "$build" --no-rebuild --list "$@")
    [[ $chosen != *:sanitizers* ]] || targets+=(sanitized)
    [[ $chosen != *clang-tidy* ]] || targets+=(tools/bench/commit.hpp)
    provide_for "$chosen"
    compile "${targets[@]}"

    case $driver in
    '') ensure_device ;;
    oclgrind) ;;
    *) use_driver "$driver" ;;
    esac
    export CLEAT_TEST_PYTHON=$build/venv-test/bin/python CLEAT_CHAT_PYTHON=$build/venv-chat/bin/python
    [[ $chosen != *opencv* ]] || use_opencv
    "${on_driver[@]}" meson test -C "$build" --no-rebuild --print-errorlogs "$@"
}

# Runs the tests, first getting what the chosen ones need.

test_packages=(catch2 libonnx-dev libonnx-testdata libprotobuf-dev oclgrind python3-numpy python3-pytest)
install_test_packages=(cmake g++-aarch64-linux-gnu git python3-venv)
opencv_wheel=opencv-python-headless==4.11.0.86

# OpenCV's own wheel needs only NumPy, which the tests have, where python3-opencv brings over 150 packages.
provide_opencv() {
    local venv=$build/venv-opencv modules
    install_python_packages "$venv" --no-deps "$opencv_wheel"
    modules=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
    CLEAT_PICTURES=$(sample_pictures) || refuse "cannot get the sample pictures from the package opencv-doc"
    export CLEAT_PICTURES PYTHONPATH=$modules${PYTHONPATH:+:$PYTHONPATH}
}

task_test() {
    local chosen driver='' arguments=()
    while (($# > 0)); do
        case $1 in
        --driver=*) set -- --driver "${1#*=}" "${@:2}" && continue ;;
        --driver)
            driver=${2:-}
            [[ $driver =~ ^(pocl3|pocl7|intel|rusticl|rusticl22|oclgrind)$ ]] ||
                refuse "${driver:+unknown driver \"$driver\"; }--driver takes pocl3, pocl7, intel, rusticl," \
                    "rusticl22 or oclgrind"
            shift
            ;;
        *) arguments+=("$1") ;;
        esac
        shift
    done
    set -- "${arguments[@]}"
    [[ $driver != oclgrind || $* != *--suite* ]] || refuse "--driver oclgrind has a suite of its own, and takes no other"

    install_packages "${build_packages[@]}" "${test_packages[@]}"
    configure_everything -Dtests=true
    compile
    case $driver in
    '') ensure_device ;;
    oclgrind) set -- --suite oclgrind "$@" ;; # Its suite has the small shapes, and starts it.
    *) use_driver "$driver" ;;
    esac
    chosen=$(meson test -C "$build" --no-rebuild --list "$@")
    [[ $chosen != *opencv* ]] || provide_opencv
    [[ $chosen != *:install* ]] || install_packages "${install_test_packages[@]}"
    if [[ $chosen =~ [:+](onnxruntime|python) ]]; then
        CLEAT_TEST_PYTHON=$(test_python) || refuse "cannot install test/requirements.txt"
        export CLEAT_TEST_PYTHON
    fi
    "${on_driver[@]}" meson test -C "$build" --no-rebuild --print-errorlogs "$@"
}

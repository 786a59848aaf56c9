# Builds the Python package, with the command and the ONNX Runtime plug-in.

wheel_tools=(build==1.6.1 wheel==0.48.0)

task_wheel() {
    (($# == 0)) || refuse "wheel takes no arguments"
    local venv=$build/venv-wheel stage=$build/wheel prefix options name
    prefix=$(onnxruntime_prefix) || refuse "the wheel must hold the plug-in, which needs ONNX Runtime's headers"
    install_packages "${build_packages[@]}"
    install_python_packages "$venv" "${wheel_tools[@]}"
    options=(-Dtools=enabled -Donnxruntime=enabled "-Donnxruntime_prefix=$prefix" "${common_options[@]}")
    say "Building the wheel"
    rm -rf "$stage"
    "$venv/bin/python" -m build --wheel --outdir "$stage" "${options[@]/#/--config-setting=setup-args=}" "$root" >&2
    # meson-python tags it for this interpreter alone, but ctypes loads the library into any.
    name=$("$venv/bin/wheel" tags --python-tag py3 --abi-tag none "$stage"/*.whl)
    mkdir -p "$root/dist"
    mv "$stage/$name" "$root/dist"
    say "Built $root/dist/$name"
}

# Runs the benchmark, or packs it for another machine.

bench_packages=(libclblast-dev libopenblas-dev)

# build_with_peers TARGET...
build_with_peers() {
    install_packages "${build_packages[@]}" "${test_packages[@]}" "${bench_packages[@]}"
    configure_everything -Dtests=true
    compile "$@"
}

task_bench() {
    install_packages "${build_packages[@]}" "${bench_packages[@]}"
    configure_everything
    compile cleat tools/bench/cleat_bench
    ensure_device
    exec "$build/tools/bench/cleat_bench" "$@"
}

task_bundle() {
    (($# <= 1)) || refuse "bundle takes one folder"
    build_with_peers all tools/bench/cleat_bench
    exec "$root/tools/bench/bundle" "$build" "${1:-$root/dist/bundle}"
}

# Some of the models are exported here, which takes PyTorch.
task_models() {
    local venv=$build/venv-models requirements
    mapfile -t requirements < <(grep '^onnx' "$root/test/requirements.txt")
    build_with_peers all
    ensure_device
    install_python_packages "$venv" "${requirements[@]}" torch torchvision transformers timm
    PYTHONPATH=$build/api/python exec "$venv/bin/python" -B "$root/tools/bench/peers/scripts/published.py" --folder "$build/models" "$@"
}

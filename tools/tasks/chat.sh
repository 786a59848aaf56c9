# Runs the language model example.

task_chat() {
    local example=$root/tools/examples/llama requirements
    install_packages "${build_packages[@]}"
    configure
    compile tools/examples/llama/llama
    ensure_device
    mapfile -t requirements <"$example/requirements.txt"
    install_python_packages "$build/venv-chat" "${requirements[@]}"
    exec "$build/venv-chat/bin/python" -B "$example/chat.py" --engine "$build/tools/examples/llama/llama" "$@"
}

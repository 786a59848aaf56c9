# Runs the language model example.

install_chat_packages() {
    local requirements
    mapfile -t requirements <"$root/tools/examples/llama/requirements.txt"
    install_python_packages "$build/venv-chat" "${requirements[@]}"
}

task_chat() {
    local example=$root/tools/examples/llama
    install_packages "${build_packages[@]}"
    configure
    compile tools/examples/llama/llama
    ensure_device
    install_chat_packages
    exec "$build/venv-chat/bin/python" -B "$example/chat.py" --engine "$build/tools/examples/llama/llama" "$@"
}

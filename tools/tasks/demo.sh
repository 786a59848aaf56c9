# Runs the ResNet-50 example.

# Prints its folder.
fetch_model() {
    install_python_packages "$build/venv-demo" huggingface_hub || return
    say "Fetching microsoft/resnet-50 (about 100 MB, the first time)"
    "$build/venv-demo/bin/python" "$root/tools/examples/resnet50/fetch_model.py"
}

task_demo() {
    local example=$build/tools/examples/resnet50/resnet50 photo model
    [[ ${1:--} == -* || -e $1 ]] || refuse "$1: no such picture"
    build_programs
    [[ " $* " =~ \ (-h|--help)\  ]] && exec "$example" --help
    if [[ ${1:--} == -* ]]; then
        photo=$(sample_pictures)/squirrel_cls.jpg || refuse "cannot get the sample photo; name a picture: tools/dev demo PICTURE"
        set -- "$photo" "$@"
    fi
    if [[ ! " $* " =~ \ --model[\ =] ]]; then
        if model=$(fetch_model); then
            set -- --model "$model" "$@"
        else
            say "The model could not be downloaded, so the same network runs on seeded weights"
        fi
    fi
    exec "$example" "$@"
}

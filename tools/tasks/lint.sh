# Runs the linters. They are pinned, because each version judges a little differently.

clang_format='clang-format-14'
clang_tidy='clang-tidy-16'
python_linters=(ruff==0.17.8 mypy==2.5.0)
linters=(clang-format ruff mypy shellcheck clang-tidy)

# for_files PATHSPEC... -- COMMAND...: runs the command on the matching files that git tracks or would track.
for_files() {
    local pathspecs=()
    while [[ $1 != -- ]]; do
        pathspecs+=("$1")
        shift
    done
    shift
    git ls-files -z --cached --others --exclude-standard -- "${pathspecs[@]}" | xargs -0 "$@"
}

run_linter() {
    local venv=$build/venv-lint python
    case $1 in
    clang-format)
        install_packages "$clang_format"
        for_files '*.c' '*.cpp' '*.hpp' '*.cl' '*.h' -- "$clang_format" --dry-run --Werror
        ;;
    clang-tidy)
        install_packages "$clang_tidy"
        build_everything # Some sources include generated headers.
        for_files '*.cpp' -- --verbose --max-args 1 --max-procs "$(nproc)" \
            "$clang_tidy" -p "$build" --quiet --extra-arg=-fno-caret-diagnostics
        ;;
    ruff)
        install_python_packages "$venv" "${python_linters[@]}"
        for_files '*.py' -- "$venv/bin/ruff" check
        for_files '*.py' -- "$venv/bin/ruff" format --diff
        ;;
    mypy)
        install_python_packages "$venv" "${python_linters[@]}"
        python=$(test_python) # For the types of NumPy and PyOpenCL.
        for_files '*.py' ':!test/' -- "$venv/bin/mypy" --python-executable "$python"
        ;;
    shellcheck)
        install_packages shellcheck
        git grep -lz --untracked -E '^#!.*[/ ](ba)?sh$' -- ':!*.md' ':!*.py' |
            xargs -0 shellcheck --external-sources --check-sourced
        ;;
    esac
}

task_lint() {
    local linter
    (($# > 0)) || set -- "${linters[@]}"
    for linter; do
        [[ " ${linters[*]} " == *" $linter "* ]] || refuse "unknown linter '$linter'; expected one of: ${linters[*]}"
    done
    install_packages git
    cd "$root"
    for linter; do
        say "Linting with $linter"
        run_linter "$linter"
    done
}

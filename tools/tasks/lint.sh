# Installs and runs the linters. They are pinned, because each version judges a little differently.

python_linters=(ruff==0.17.8 mypy==2.5.0)
linters=(layering clang-format ruff mypy shellcheck clang-tidy)

provide_linters() {
    install_packages git python3
    [[ $* != *clang-format* ]] || install_packages clang-format-14
    [[ $* != *clang-tidy* ]] || install_packages clang-tidy-22 # The first to skip system headers, which halves its time.
    [[ $* != *shellcheck* ]] || install_packages shellcheck
    [[ ! $* =~ ruff|mypy ]] || install_python_packages "$build/venv-lint" "${python_linters[@]}"
    [[ $* != *mypy* ]] || test_python >/dev/null
}

task_lint() {
    local linter
    (($# > 0)) || set -- "${linters[@]}"
    for linter; do
        [[ " ${linters[*]} " == *" $linter "* ]] || refuse "unknown linter '$linter'; expected one of: ${linters[*]}"
    done
    provide_linters "$@"
    [[ $* != *clang-tidy* ]] || build_with_peers all tools/bench/commit.hpp # Some sources include generated headers.
    for linter; do
        say "Linting with $linter"
        "$root/tools/tasks/lint" "$linter" "$build"
    done
}

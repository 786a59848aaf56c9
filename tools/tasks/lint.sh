# Runs the linters. They are pinned, because each version judges a little differently.

clang_format='clang-format-14'
clang_tidy='clang-tidy-22' # The first to skip system headers, which halves its time.
# Catch2 uses __COUNTER__, and GCC 12's stable_sort a deprecated function.
clang_flags=(-fno-caret-diagnostics -Wno-c2y-extensions -Wno-deprecated-declarations)
python_linters=(ruff==0.17.8 mypy==2.5.0)
linters=(layering clang-format ruff mypy shellcheck clang-tidy)
c_like=('*.c' '*.cpp' '*.hpp' '*.cl' '*.h')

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

# clang-tidy checks a file once for each command that compiles it, and the sanitizers' copies of the library add two.
# It cannot read GCC's precompiled headers, and without them it sees the includes that a file lacks.
ordinary_commands() {
    python3 -c 'import json, sys
json.dump([one for one in json.load(sys.stdin) if not one["output"].startswith("test/sanitizers/")], sys.stdout)' \
        <"$build/compile_commands.json" | sed 's/ -fpch-preprocess -include standard.hpp//g'
}

run_linter() {
    local venv=$build/venv-lint python
    case $1 in
    layering)
        install_packages python3
        for_files "${c_like[@]}" '*.[ch]pp.in' -- python3 tools/tasks/layering.py
        ;;
    clang-format)
        install_packages "$clang_format"
        for_files "${c_like[@]}" -- "$clang_format" --dry-run --Werror
        ;;
    clang-tidy)
        install_packages "$clang_tidy"
        build_with_peers all # Some sources include generated headers.
        mkdir -p "$build/clang-tidy"
        ordinary_commands >"$build/clang-tidy/compile_commands.json"
        for_files '*.c' '*.cpp' -- --verbose --max-args 1 --max-procs "$(nproc)" \
            "$clang_tidy" -p "$build/clang-tidy" --quiet "${clang_flags[@]/#/--extra-arg=}"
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

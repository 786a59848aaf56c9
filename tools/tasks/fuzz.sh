# Runs the fuzz targets under AddressSanitizer and UBSan, in a build folder of their own.

fuzz_packages=(clang-16 libclang-rt-16-dev llvm-16)
fuzz_flags='-g1 -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link -fno-sanitize-recover=all'

build_fuzzer() {
    install_packages "${build_packages[@]}" "${test_packages[@]}" "${fuzz_packages[@]}"
    [[ -f $build/build.ninja ]] ||
        CC=clang-16 CXX='ccache clang++-16' configure -Dtools=enabled -Dtests=true -Donnxruntime=disabled \
            -Doptimization=1 -Db_ndebug=false -Db_sanitize=address,undefined -Db_lundef=false "-Dcpp_args=$fuzz_flags"
    compile test/fuzz/fuzzer test/fuzz/corpus
}

# fuzz_one TARGET SECONDS: goes on from the inputs that earlier runs found worth keeping.
# Inputs grow slowly, as by default; libFuzzer turns that off in a program with a mutator of its own.
fuzz_one() {
    local folder=$build/runs/$1 log=$build/runs/$1/log
    mkdir -p "$folder/corpus"
    if "$build/test/fuzz/fuzzer" "--target=$1" "-max_total_time=$2" -len_control=100 -timeout=30 -malloc_limit_mb=256 \
        "-artifact_prefix=$folder/" "$folder/corpus" "$build/test/fuzz/corpus/$1" >"$log" 2>&1; then
        echo "$1: $(grep '^Done' "$log"), no finding"
    else
        echo "$1: FAILED; see $log"
        return 1
    fi
}

task_fuzz() {
    local build=$build-fuzz seconds=60 known targets=() target job jobs=() status=0
    mapfile -t known < <(sed -n 's/^ *{"\(.*\)", fuzz_.*/\1/p' "$root/test/fuzz/targets.hpp")
    while (($# > 0)); do
        if [[ $1 == --seconds ]]; then
            [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || refuse "--seconds takes a positive whole number"
            seconds=$2
            shift
        else
            [[ " ${known[*]} " == *" $1 "* ]] || refuse "unknown fuzz target '$1'; expected one of: ${known[*]}"
            targets+=("$1")
        fi
        shift
    done
    ((${#targets[@]} > 0)) || targets=("${known[@]}")

    build_fuzzer
    say "Fuzzing for $seconds s: ${targets[*]}"
    for target in "${targets[@]}"; do
        fuzz_one "$target" "$seconds" &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do
        wait "$job" || status=1
    done
    return "$status"
}

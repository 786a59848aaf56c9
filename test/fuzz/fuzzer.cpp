// libFuzzer's entry points: `fuzzer --target=NAME [FLAGS] CORPUS...`. It ignores flags that start with two dashes.
#include "call_mutator.hpp"
#include "targets.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

using namespace cleat::fuzz;

const Target* chosen = nullptr;

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
    return {reinterpret_cast<const char*>(data), size};
}

} // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

int LLVMFuzzerInitialize(int* argc, char*** argv) {
    for (const Target& target : targets)
        if (*argc > 1 && (*argv)[1] == "--target=" + std::string{target.name})
            chosen = &target;
    if (chosen == nullptr) {
        std::fputs("The first argument must be --target=NAME, with a name from test/fuzz/targets.hpp\n", stderr);
        std::exit(2);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen->run(as_text(data, size));
    return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
    constexpr unsigned one_blind_edit_in = 16;
    if (chosen->run != fuzz_call || seed % one_blind_edit_in == 0)
        return LLVMFuzzerMutate(data, size, room);
    const std::string call = mutate_call(as_text(data, size), seed).substr(0, room);
    std::ranges::copy(call, data);
    return call.size();
}

} // extern "C"

// Runs every target on its corpus, with no libFuzzer. A sample's name starts with the verdict that it must get.
#include "call_mutator.hpp"
#include "require.hpp"
#include "targets.hpp"

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>

namespace {

namespace fs = std::filesystem;
using namespace cleat::fuzz;

/// Calls are cheap, so some of the fuzzer's edits are tried too, the same ones each time.
constexpr unsigned edits_of_a_call = 100;

bool passes(const Target& target, const fs::path& sample) {
    std::ifstream stream{sample, std::ios::binary};
    const std::string contents{std::istreambuf_iterator{stream}, {}};
    std::string input = contents;
    try {
        const std::string verdict = target.run(input) ? "accepted" : "refused";
        require(sample.filename().string().starts_with(verdict), "the verdict is that of the name", "It is " + verdict);
        for (unsigned edit = 0; target.run == fuzz_call && edit < edits_of_a_call; ++edit) {
            input = mutate_call(contents, edit + static_cast<unsigned>(contents.size()) * edits_of_a_call);
            target.run(input);
        }
        return true;
    } catch (const std::exception& error) {
        std::cerr << sample.string() << ": " << error.what() << "\n    on " << std::quoted(input) << '\n';
        return false;
    }
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "Usage: replay CORPUS\n";
        return 2;
    }
    int failures = 0;
    for (const Target& target : targets)
        for (const fs::path& sample : fs::directory_iterator{fs::path{argv[1]} / target.name})
            failures += passes(target, sample) ? 0 : 1;
    return failures == 0 ? 0 : 1;
}

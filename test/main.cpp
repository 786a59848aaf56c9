#define CATCH_CONFIG_RUNNER
#include "common/errors.hpp"
#include "contract/contract.hpp"

int main(int argc, char** argv) {
    using namespace cleat;
    return tools::report_errors("cleat_tests", [&] {
        const test::SharedDevice device;
        fmt::print("On {}, with seed {}\n", tools::name_of(device.runtime.device), test::seed());
        test::register_contract_tests();
        const int status = Catch::Session{}.run(argc, argv);
        fmt::print("{} programs compiled\n", device.runtime.context.program_count());
        // Catch returns the number of failures, and Meson would take 77 of them for a skipped test.
        return status == 0 ? 0 : tools::exit_failure;
    });
}

#define CATCH_CONFIG_RUNNER
#include "contract/contract.hpp"

#include <iostream>

int main(int argc, char** argv) {
    using namespace cleat;
    test::register_promises();
    const int status = Catch::Session{}.run(argc, argv);
    const tools::Runtime& runtime = test::runtime();
    std::cout << runtime.context.program_count() << " programs on " << tools::name_of(runtime.device) << ", seed "
              << test::seed() << '\n';
    return status;
}

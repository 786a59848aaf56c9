#include "c/status.hpp"

#include <new>

struct cleat_status {
    cleat_code code;
    const char* message;
    std::string storage{};
};

namespace cleat::c {
namespace {

/// Stands in when there is no memory for a status, so it is never released.
const cleat_status no_memory{CLEAT_OUT_OF_MEMORY, "the host is out of memory"};

cleat_code code_of(ErrorCode code) {
    switch (code) {
    case ErrorCode::ok: break;
    case ErrorCode::invalid_argument: return CLEAT_INVALID_ARGUMENT;
    case ErrorCode::invalid_pack: return CLEAT_INVALID_PACK;
    case ErrorCode::unsupported: return CLEAT_UNSUPPORTED;
    case ErrorCode::build_failed: return CLEAT_BUILD_FAILED;
    case ErrorCode::out_of_memory: return CLEAT_OUT_OF_MEMORY;
    case ErrorCode::opencl: return CLEAT_OPENCL;
    }
    return CLEAT_INTERNAL;
}

cleat_status* make_status(cleat_code code, const char* message) {
    auto* const status = new cleat_status{code, nullptr, message};
    status->message = status->storage.c_str();
    return status;
}

cleat_status* translate_exception() {
    try {
        throw;
    } catch (const Error& error) {
        return make_status(code_of(error.code()), error.what());
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& error) {
        return make_status(CLEAT_INTERNAL, error.what());
    } catch (...) {
        return make_status(CLEAT_INTERNAL, "an unknown exception was thrown");
    }
}

} // namespace

cleat_status* current_status() noexcept {
    try {
        return translate_exception();
    } catch (const std::bad_alloc&) {
        return const_cast<cleat_status*>(&no_memory);
    }
}

} // namespace cleat::c

cleat_code cleat_status_code(const cleat_status* status) { return status != nullptr ? status->code : CLEAT_OK; }

const char* cleat_status_message(const cleat_status* status) { return status != nullptr ? status->message : ""; }

void cleat_status_release(cleat_status* status) {
    if (status != &cleat::c::no_memory)
        delete status;
}

// The calls that need no device.
#include "c/keep_alive.hpp"
#include "c/status.hpp"

#include <algorithm>

using namespace cleat;
using namespace cleat::c;

struct cleat_operands {
    explicit cleat_operands(const Operands& operands) : list{kept.operands(operands)} {}

    KeepAlive kept;
    const cleat_operand* const* list;
};

cleat_status* cleat_tensor_bytes(const cleat_tensor_info* info, size_t* bytes) {
    return produce(bytes, [&] {
        const TensorInfo tensor = read_info(info, "info");
        const auto is_negative = [](std::int64_t number) { return number < 0; };
        if (std::ranges::any_of(tensor.shape, is_negative) || std::ranges::any_of(tensor.strides, is_negative))
            throw Error{ErrorCode::invalid_argument, to_string(tensor) + " has a negative size or stride"};
        if (tensor.bytes() / size_of(tensor.type) > std::size_t{max_elements})
            throw Error{ErrorCode::invalid_argument,
                        to_string(tensor) + " spans more than " + std::to_string(max_elements) + " elements"};
        return tensor.bytes();
    });
}

cleat_status* cleat_infer(const cleat_call* call, cleat_operands** outputs) {
    return produce(outputs, [&] {
        const auto [kind, operands, options] = read_call(call);
        return new cleat_operands{kind.infer(operands, options)};
    });
}

const cleat_operand* const* cleat_operands_list(const cleat_operands* operands) {
    return operands != nullptr ? operands->list : nullptr;
}

void cleat_operands_release(cleat_operands* operands) { delete operands; }

cleat_status* cleat_validate(const cleat_call* call) {
    return guard([&] {
        const auto [kind, operands, options] = read_call(call);
        if (const Status status = kind.validate(operands, options); !status)
            throw Error{status.code(), status.message()};
    });
}

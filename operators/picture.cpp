#include "operators/picture.hpp"

namespace cleat::detail {

const Dims& picture_shape(const Operands& operands, Slot slot, std::int64_t max_side) {
    const Dims& shape = with_rank(operands, slot, 2, "[H,W]").shape;
    check_type(operands, slot, DataType::u8);
    if (std::max(shape[0], shape[1]) > max_side)
        refuse("{} is {}, past the limit of {} pixels to a side", slot.name(), to_string(shape), max_side);
    return shape;
}

void check_border(Border border, std::int64_t value) {
    checked_choice("border", border);
    check_range("border_value", value, 0, 255);
}

Dims checked_size(std::string_view option, const Dims& values, std::int64_t most) {
    if (values.empty() || values.size() > 2)
        refuse("{} must be a height and a width, or one value for both, got {}", option, to_string(values));
    for (const std::int64_t value : values)
        check_range(option, value, 1, most);
    return {values.front(), values.back()};
}

} // namespace cleat::detail

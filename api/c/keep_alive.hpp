#pragma once

#include <cleat.h>
#include <cleat/operands.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace cleat::c {

/// Owns what a C caller is shown. Nothing in it moves, even if it does.
class KeepAlive {
public:
    template <class T>
    const T* keep(T value) {
        auto item = std::make_shared<const T>(std::move(value));
        items_.push_back(item);
        return item.get();
    }

    const char* text(std::string_view words) { return keep(std::string{words})->c_str(); }

    /// The pointers that `show` returns for each of `values`, then a null one.
    template <class Values, class Show>
    auto list(const Values& values, const Show& show) {
        std::vector<decltype(show(*values.begin()))> pointers;
        for (const auto& value : values)
            pointers.push_back(show(value));
        pointers.push_back(nullptr);
        return keep(std::move(pointers))->data();
    }

    const char* const* names(const std::vector<Slot>& slots) {
        return list(slots, [&](const Slot& slot) { return text(slot.name()); });
    }

    const cleat_tensor_info* info(const TensorInfo& original) {
        const TensorInfo& kept = *keep(original);
        const auto& [scales, zero_points, axis] = kept.quantization;
        return keep(cleat_tensor_info{
            .type = static_cast<cleat_data_type>(kept.type),
            .flags = kept.constant ? std::uint32_t{CLEAT_TENSOR_CONSTANT} : 0,
            .rank = kept.rank(),
            .shape = kept.shape.data(),
            .strides = kept.strides.data(),
            .alignment = kept.alignment,
            .quantization = {scales.data(), scales.size(), zero_points.data(), zero_points.size(), axis},
            .reserved = nullptr,
        });
    }

    const cleat_operand* const* operands(const Operands& originals) {
        return list(originals, [&](const Operand& one) {
            return keep(cleat_operand{text(one.slot.name()), info(one.info)});
        });
    }

private:
    std::vector<std::shared_ptr<const void>> items_;
};

} // namespace cleat::c

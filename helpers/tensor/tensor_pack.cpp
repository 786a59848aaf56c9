#include <cleat/tensor_pack.hpp>

namespace cleat {

TensorPack::TensorPack(std::initializer_list<Entry> entries) {
    for (const auto& [slot, tensor] : entries)
        add(slot, tensor);
}

TensorPack& TensorPack::add(Slot slot, Tensor tensor) {
    std::size_t index = 0;
    while (index < count_ && entries_[index].first != slot)
        ++index;
    if (index == inline_capacity) {
        overflow_[slot] = tensor;
    } else {
        entries_[index] = {slot, tensor};
        count_ += index == count_ ? 1 : 0;
    }
    return *this;
}

Tensor TensorPack::find(Slot slot) const {
    for (std::size_t index = 0; index < count_; ++index)
        if (entries_[index].first == slot)
            return entries_[index].second;
    const auto found = overflow_.find(slot);
    return found == overflow_.end() ? Tensor{} : found->second;
}

} // namespace cleat

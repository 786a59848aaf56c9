#include <cleat/dims.hpp>

#include "helpers/text.hpp"

#include <stdexcept>

namespace cleat {

void Dims::resize_on_heap(size_type count, value_type value) {
    if (!on_heap_)
        on_heap_ = copy_to_heap();
    inline_size_ = 0;
    on_heap_->resize(count, value);
}

Dims::Heap Dims::copy_to_heap() const { return std::make_unique<std::vector<value_type>>(begin(), end()); }

Dims::iterator Dims::erase(const_iterator first, const_iterator last) {
    const std::ptrdiff_t at = first - begin();
    resize(std::shift_left(begin() + at, end(), last - first) - begin());
    return begin() + at;
}

Dims::size_type Dims::checked(size_type index) const {
    if (index >= size())
        throw std::out_of_range{detail::text("index {} is past the end of {} numbers", index, size())};
    return index;
}

Dims::iterator Dims::splice(const_iterator place, const Dims& values) {
    const std::ptrdiff_t at = place - begin();
    resize(size() + values.size());
    std::shift_right(begin() + at, end(), std::ssize(values));
    std::ranges::copy(values, begin() + at);
    return begin() + at;
}

} // namespace cleat

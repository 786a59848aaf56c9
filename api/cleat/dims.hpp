#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

inline constexpr std::size_t max_rank = 8;

/// Sizes, strides or axes, outermost first. It works as a `std::vector` and converts to and from one, but holds the
/// usual few numbers without the heap, which would otherwise take half the time of configuring a graph.
class Dims {
public:
    using value_type = std::int64_t;
    using size_type = std::size_t;
    using iterator = value_type*;
    using const_iterator = const value_type*;

    Dims() = default;
    Dims(const Dims& other)
        : inline_{other.inline_}, inline_size_{other.inline_size_}, on_heap_{other.on_heap_ ? other.copy_to_heap()
                                                                                            : nullptr} {}
    Dims(Dims&&) noexcept = default;
    Dims& operator=(const Dims& other) { return *this = Dims{other}; }
    Dims& operator=(Dims&&) noexcept = default;
    ~Dims() = default;

    explicit Dims(size_type count, value_type value = 0) { resize(count, value); }
    template <std::input_iterator Iterator>
    Dims(Iterator first, Iterator last) {
        for (; first != last; ++first)
            push_back(static_cast<value_type>(*first));
    }
    Dims(std::initializer_list<value_type> values) : Dims(values.begin(), values.end()) {}
    Dims(const std::vector<value_type>& values) : Dims(values.begin(), values.end()) {}
    operator std::vector<value_type>() const { return {begin(), end()}; }

    [[nodiscard]] size_type size() const noexcept { return on_heap_ ? on_heap_->size() : inline_size_; }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }
    [[nodiscard]] iterator data() noexcept { return on_heap_ ? on_heap_->data() : inline_.data(); }
    [[nodiscard]] const_iterator data() const noexcept { return on_heap_ ? on_heap_->data() : inline_.data(); }

    [[nodiscard]] iterator begin() noexcept { return data(); }
    [[nodiscard]] const_iterator begin() const noexcept { return data(); }
    [[nodiscard]] iterator end() noexcept { return data() + size(); }
    [[nodiscard]] const_iterator end() const noexcept { return data() + size(); }
    [[nodiscard]] const_iterator cbegin() const noexcept { return begin(); }
    [[nodiscard]] const_iterator cend() const noexcept { return end(); }
    [[nodiscard]] auto rbegin() noexcept { return std::reverse_iterator{end()}; }
    [[nodiscard]] auto rbegin() const noexcept { return std::reverse_iterator{end()}; }
    [[nodiscard]] auto rend() noexcept { return std::reverse_iterator{begin()}; }
    [[nodiscard]] auto rend() const noexcept { return std::reverse_iterator{begin()}; }

    // Through a span, so that a standard library that checks indices checks these.
    value_type& operator[](size_type index) { return std::span{data(), size()}[index]; }
    const value_type& operator[](size_type index) const { return std::span{data(), size()}[index]; }
    [[nodiscard]] value_type& at(size_type index) { return data()[checked(index)]; }
    [[nodiscard]] const value_type& at(size_type index) const { return data()[checked(index)]; }
    [[nodiscard]] value_type& front() { return (*this)[0]; }
    [[nodiscard]] const value_type& front() const { return (*this)[0]; }
    [[nodiscard]] value_type& back() { return (*this)[size() - 1]; }
    [[nodiscard]] const value_type& back() const { return (*this)[size() - 1]; }

    void resize(size_type count, value_type value = 0) {
        if (on_heap_ || count > inline_.size())
            return resize_on_heap(count, value);
        for (size_type index = std::exchange(inline_size_, count); index < count; ++index)
            inline_[index] = value;
    }
    void reserve(size_type /*count*/) {}
    void swap(Dims& other) noexcept { std::swap(*this, other); }
    void clear() { resize(0); }
    void push_back(value_type value) { resize(size() + 1, value); }
    value_type& emplace_back(value_type value = 0) { return *insert(end(), value); }
    void pop_back() { resize(size() - 1); }
    void assign(size_type count, value_type value) { *this = Dims(count, value); }
    template <std::input_iterator Iterator>
    void assign(Iterator first, Iterator last) {
        *this = Dims(first, last);
    }

    iterator insert(const_iterator place, std::initializer_list<value_type> values) { return splice(place, values); }
    iterator insert(const_iterator place, value_type value) { return splice(place, {value}); }
    iterator insert(const_iterator place, size_type count, value_type value) {
        return splice(place, Dims(count, value));
    }
    template <std::input_iterator Iterator>
    iterator insert(const_iterator place, Iterator first, Iterator last) {
        return splice(place, Dims(first, last));
    }
    iterator erase(const_iterator place) { return erase(place, place + 1); }
    iterator erase(const_iterator first, const_iterator last);

    template <class Predicate>
    friend void erase_if(Dims& dims, Predicate is_unwanted) {
        dims.erase(std::remove_if(dims.begin(), dims.end(), is_unwanted), dims.end());
    }

    friend bool operator==(const Dims& left, const Dims& right) {
        return std::equal(left.begin(), left.end(), right.begin(), right.end());
    }
    friend std::strong_ordering operator<=>(const Dims& left, const Dims& right) {
        return std::lexicographical_compare_three_way(left.begin(), left.end(), right.begin(), right.end());
    }

private:
    using Heap = std::unique_ptr<std::vector<value_type>>;

    [[nodiscard]] Heap copy_to_heap() const;
    void resize_on_heap(size_type count, value_type value);
    [[nodiscard]] size_type checked(size_type index) const;
    iterator splice(const_iterator place, const Dims& values);

    /// Room for more would cost every copy of a descriptor more than it saved the few that need it.
    std::array<value_type, 5> inline_{};
    size_type inline_size_ = 0; ///< 0 while the numbers are on the heap.
    Heap on_heap_;
};

} // namespace cleat

// Matrices that are quantized in blocks.
#pragma once

#include "support/suite.hpp"

#include <cleat/blockwise.hpp>

namespace cleat::test {

struct QuantizedMatrix {
    QuantizedMatrix(const HostTensors& tensors, Slot codes_slot, BlockwiseOptions options)
        : codes{tensors.at(codes_slot)}, scales{tensors.at(BlockwiseSlots::scales)},
          zero_points{tensors.contains(BlockwiseSlots::zero_points) ? &tensors.at(BlockwiseSlots::zero_points)
                                                                    : nullptr},
          format{options} {}

    [[nodiscard]] double code(std::int64_t row, std::int64_t k) const {
        const std::int64_t inside = k % format.block_size;
        return unpacked(codes(row, k / format.block_size, inside * format.bits / 8), inside);
    }
    [[nodiscard]] double zero_point(std::int64_t row, std::int64_t block) const {
        if (zero_points == nullptr)
            return format.bits == 4 ? 8 : 128;
        return zero_points->type == DataType::u8 ? unpacked((*zero_points)(row, block * format.bits / 8), block)
                                                 : (*zero_points)(row, block);
    }
    [[nodiscard]] Real operator()(std::int64_t row, std::int64_t k) const {
        return (Real{code(row, k)} - zero_point(row, k / format.block_size)) * scales(row, k / format.block_size);
    }

    const HostTensor &codes, &scales;
    const HostTensor* zero_points;
    BlockwiseOptions format;

private:
    [[nodiscard]] double unpacked(double byte, std::int64_t index) const {
        return format.bits == 8 ? byte : index % 2 == 0 ? std::fmod(byte, 16) : std::floor(byte / 16);
    }
};

/// The operands and options of one with so many rows and columns, whose scales have this type.
inline std::string random_blocks(Draw& draw, std::string_view codes, std::string_view type, std::int64_t rows,
                                 std::int64_t columns) {
    const std::int64_t bits = draw.pick({4, 4, 8}), size = draw.pick({16, 32, 32, 128, 256}),
                       blocks = (columns + size - 1) / size;
    const int zero_points = draw.pick({0, 1, 1, 2});
    return fmt::format("{}=u8[{},{},{}] scales={}[{},{}]:in[-0.1,0.1] bits={} block_size={}", codes, rows, blocks,
                       size * bits / 8, type, rows, blocks, bits, size) +
           (zero_points == 0   ? ""
            : zero_points == 1 ? fmt::format(" zero_points=u8[{},{}]", rows, (blocks * bits + 7) / 8)
                               : fmt::format(" zero_points={}[{},{}]:in[0,15]", type, rows, blocks));
}

} // namespace cleat::test

// The shapes of batches of matrices.
#pragma once

#include "reference/array.hpp"

namespace cleat::test {

inline Dims batch_of(const Dims& shape) { return {shape.begin(), shape.end() - 2}; }

inline Dims with_matrix(Dims batch, std::int64_t rows, std::int64_t columns, bool transposed = false) {
    batch.push_back(transposed ? columns : rows);
    batch.push_back(transposed ? rows : columns);
    return batch;
}

/// One matrix of a batch, as a product reads it.
class Matrix {
public:
    /// The one that broadcasts to this index of the product.
    Matrix(const HostTensor& batch, const Dims& index, bool transposed)
        : start_{batch.values.data() + position_of(with_matrix(batch_of(index), 0, 0), batch.shape)},
          width_{batch.shape.back()}, transposed_{transposed} {}

    double operator()(std::int64_t row, std::int64_t column) const {
        return start_[transposed_ ? column * width_ + row : row * width_ + column];
    }

private:
    const double* start_;
    std::int64_t width_;
    bool transposed_;
};

} // namespace cleat::test

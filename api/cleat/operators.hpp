// The list of operators. The build reads it too: a line here brings in the operator's file, its kernel file if it has
// one of the same name, its test and its entry in the catalog.
#pragma once

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/fill.hpp>
#include <cleat/tensor/permute.hpp>
#include <cleat/tensor/unary.hpp>

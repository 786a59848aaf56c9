// The list of operators. The build reads it too: a line here brings in the operator's file, its kernel file if it has
// one of the same name, its test and its entry in the catalog.
#pragma once

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/gemm_lowp.hpp>
#include <cleat/nn/l2_normalize.hpp>
#include <cleat/nn/layer_norm.hpp>
#include <cleat/nn/locally_connected.hpp>
#include <cleat/nn/lstm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/rms_norm.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/fill.hpp>
#include <cleat/tensor/gather.hpp>
#include <cleat/tensor/pad.hpp>
#include <cleat/tensor/permute.hpp>
#include <cleat/tensor/reduce.hpp>
#include <cleat/tensor/resize.hpp>
#include <cleat/tensor/reverse.hpp>
#include <cleat/tensor/unary.hpp>
#include <cleat/tensor/upsample_zeros.hpp>
#include <cleat/vision/fill_border.hpp>
#include <cleat/vision/gaussian_pyramid.hpp>
#include <cleat/vision/hog_descriptor.hpp>
#include <cleat/vision/hog_detector.hpp>
#include <cleat/vision/hog_gradient.hpp>
#include <cleat/vision/hog_multi_detection.hpp>
#include <cleat/vision/image_convolution.hpp>
#include <cleat/vision/image_gradient.hpp>
#include <cleat/vision/magnitude_phase.hpp>
#include <cleat/vision/optical_flow.hpp>

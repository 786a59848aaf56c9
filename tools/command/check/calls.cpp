#include "command/check/calls.hpp"

#include "command/call_syntax.hpp"
#include "command/tune/tasks.hpp"
#include "common/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace cleat::tools {
namespace {

// An indented line goes on from the one before. Sizes are mostly no multiple of a tile or a vector. Random indices lie
// in [-256, 256), so an axis that they index has 256 elements.

/// Each runs in f32, and again in f16.
constexpr std::string_view small_float_calls = R"(
gemm --in a=150x203 --in b=203x141 --in c=141 activation=relu
gemm trans_b=true --in a=256x256 --in b=256x256 --constant b
gemm trans_a=true alpha=0.5 --in a=3x2050x24 --in b=3x2050x40
gemm trans_b=true --in a=1x1000 --in b=300x1000 --constant b
gemm --in a=3x515 --in b=515x260
gemm_blockwise --in a=1x512 --in b=200x16x16 --type b=u8 --in scales=200x16 --constant b,scales
gemm_blockwise --in a=70x256 --in b=136x8x16 --type b=u8 --in scales=136x8 --constant b,scales
gemm_blockwise bits=8 --in a=3x256 --in b=72x8x32 --type b=u8 --in scales=72x8 --in c=72
conv2d pads=1,1,1,1 activation=relu --in src=2x32x19x17 --in weights=48x32x3x3 --in bias=48 --constant weights,bias
    --channels-last src,dst
conv2d --in src=1x64x14x14 --in weights=96x64x1x1 --in residual=1x96x14x14 --channels-last src,residual,dst
conv2d strides=2,2 pads=3,3,3,3 --in src=1x3x45x39 --in weights=16x3x7x7 --constant weights
conv2d group=40 pads=1,1,1,1 --in src=2x40x19x17 --in weights=40x1x3x3 --in bias=40 --constant weights,bias
    --channels-last src,dst
conv3d pads=1,1,1,1,1,1 --in src=1x8x5x9x7 --in weights=12x8x3x3x3
deconv2d strides=2,2 pads=1,1,1,1 --in src=1x16x9x7 --in weights=16x12x4x4 --in bias=12 --channels-last src,dst
locally_connected --in src=2x8x6x6 --in weights=16x12x8x3x3
attention is_causal=true scale=1 --in q=2x4x70x64 --in k=2x2x90x64 --in v=2x2x90x64
attention scale=1 --in q=1x2x37x32 --in k=1x2x75x32 --in v=1x2x75x32 --in mask=37x75
attention scale=0.5 --in q=1x8x1x128 --in k=1x2x1500x128 --in v=1x2x1500x128
softmax beta=4 --in src=37x1000
softmax beta=4 --in src=2x150001
layer_norm --in src=37x768 --in scale=768 --in bias=768
rms_norm --in src=5x2051 --in scale=2051
l2_normalize --in src=37x300
reduce kind=sum axes=1 --in src=37x5001
pool2d kind=max kernel_shape=3,3 strides=2,2 pads=1,1,1,1 --in src=2x24x19x17 --channels-last src,dst
unary kind=gelu --in src=37x301
binary kind=add activation=relu --in a=5x37x64 --in b=37x1
)";

constexpr std::string_view small_calls = R"(
gemm_lowp --in a=150x203 --in b=203x141 --type a=u8 --quant a=0.02,120 --type b=s8 --quant b=0.01
gemm_lowp trans_b=true --in a=130x256 --in b=136x256 --in bias=136 --type bias=s32 --constant b,bias --type a=s8
    --quant a=0.02 --type b=s8 --quant b=0.01 --type dst=s8 --quant dst=0.5,3
gemm_lowp trans_b=true --in a=1x1000 --in b=300x1000 --type a=u8 --quant a=0.02,120 --type b=s8 --quant b=0.01
conv2d pads=1,1,1,1 --in src=1x32x19x17 --in weights=48x32x3x3 --constant weights --channels-last src,dst
    --type src=u8 --quant src=0.02,120 --type weights=s8 --quant weights=0.01 --type dst=u8 --quant dst=0.5,128
conv2d group=32 strides=2,2 --in src=1x32x19x17 --in weights=32x1x3x3 --channels-last src,dst --type src=u8
    --quant src=0.02,120 --type weights=s8 --quant weights=0.01 --type dst=u8 --quant dst=0.1,128
deconv2d strides=2,2 --in src=1x16x9x7 --in weights=16x12x2x2 --type src=u8 --quant src=0.02,120 --type weights=s8
    --quant weights=0.01
softmax axis=1 beta=4 --in src=3x21x200
softmax --in src=37x40 --type src=u8 --quant src=0.05,128
reduce kind=mean axes=0 --in src=1001x70
reduce kind=max axes=1 --in src=4x100001
reduce kind=argmax axes=1 --in src=37x1000
pool2d kind=avg --in src=2x70x7x7
pool2d kind=avg kernel_shape=2,2 strides=2,2 --in src=1x32x18x16 --channels-last src,dst --type src=u8
    --quant src=0.05,128
unary kind=sin activation=exp --in src=37x301
unary kind=tanh activation=silu --in src=37x301
binary kind=mul activation=sigmoid --in a=37x301 --in b=37x301
binary kind=add --in a=37x301 --in b=301 --type a=u8 --quant a=0.02,120 --type b=s8 --quant b=0.01 --type dst=u8
    --quant dst=0.03,128
compare kind=less --in a=37x301 --in b=301
where --in condition=37x301 --type condition=u8 --in a=37x301 --in b=301
copy --in src=2x35x19x17 --channels-last dst --type dst=f16
copy --in src=37x301 --type dst=u8 --quant dst=0.01,128
cache_append --in src=2x3x5x32 --in positions=2 --type positions=s32 --in cache=2x3x264x32
concatenate axis=1 --in src0=5x37x9 --in src1=5x20x9
cumsum axis=1 --in src=7x3001
dynamic_quantize --in src=37x301
fft --in src=5x360x2
fill shape=37,301 value=1.5
fill_border pads=1,2,3,4 --in src=2x37x45
gather --in src=256x37 --in indices=5x9 --type indices=s64
gather_blockwise --in src=256x4x16 --type src=u8 --in scales=256x4 --in indices=19 --type indices=s64
gather_elements axis=1 --in src=9x256 --in indices=9x70 --type indices=s64
gather_nd --in src=256x256x3 --in indices=70x2 --type indices=s64
gaussian_pyramid levels=3 --in src=90x131 --type src=u8
grid_sample --in src=2x5x19x17 --in grid=2x11x13x2
gru --in src=5x3x20 --in weights=1x72x20 --in recurrence=1x72x24
hog_descriptor --in src=72x88 --type src=u8
hog_detector threshold=-100 capacity=16 --in descriptor=17x9x36 --in model=3781
hog_gradient --in src=90x131 --type src=u8
hog_multi_detection threshold=-100 capacity=16 scale_step=1.1 --in src=144x80 --type src=u8 --in model0=3781
image_convolution matrix=1,2,1,2,4,2,1,2,1 scale=0 --in src=90x131 --type src=u8
image_gradient kind=scharr --in src=90x131 --type src=u8
lstm --in src=5x3x20 --in weights=1x128x20 --in recurrence=1x128x32 --in bias=1x256
magnitude_phase --in gx=37x45 --type gx=s16 --in gy=37x45 --type gy=s16
non_max_suppression max_output_boxes_per_class=10 iou_threshold=0.3 --in boxes=1x300x4 --in scores=1x3x300
nonzero --in src=37x301 --type src=u8
optical_flow levels=2 iterations=1 --in old=272x272 --type old=u8 --in new=272x272 --type new=u8 --in points=20x2
pad mode=reflect pads=0,2,3,0,1,4 --in src=3x19x17
permute perm=2,0,1 --in src=5x37x70
pool3d kind=avg kernel_shape=2,3,3 --in src=1x6x5x9x7
quantize_blockwise --in src=37x256
random distribution=normal shape=37,301 --in seed=2 --type seed=s64
range start=3 limit=1000 delta=0.5
resize mode=linear scales=1.7,2 axes=2,3 --in src=1x5x19x17
reverse axes=1 --in src=5x37x9
rnn --in src=5x3x20 --in weights=1x24x20 --in recurrence=1x24x24
roi_align output_height=3 output_width=3 sampling_ratio=2 spatial_scale=8 --in src=256x3x9x9 --in rois=40x4
    --in indices=40 --type indices=s64
rotary_embedding --in src=2x3x9x64 --in cos=2x9x32 --in sin=2x9x32
sample temperature=0.2 top_k=40 top_p=0.9 --in logits=4x5000 --in seed=4 --in step=4 --type seed=s64 --type step=s64
scatter axis=1 reduction=add --in src=9x256 --in indices=9x70 --in updates=9x70 --type indices=s64
scatter_nd --in src=256x37 --in indices=70x1 --in updates=70x37 --type indices=s64
top_k k=10 --in src=7x3001 --out indices
upsample_zeros strides=2,3 --in src=1x5x19x17
)";

/// Likewise in f32 and f16.
constexpr std::string_view timed_float_calls = R"(
gemm trans_b=true --in a=1024x2048 --in b=2048x2048 --constant b
gemm trans_b=true --in a=1x4096 --in b=4096x4096 --constant b
conv2d pads=1,1,1,1 --in src=8x128x56x56 --in weights=128x128x3x3 --constant weights --channels-last src,dst
attention --in q=1x16x1024x64 --in k=1x16x1024x64 --in v=1x16x1024x64
)";

constexpr std::string_view timed_calls = R"(
gemm_lowp trans_b=true --in a=1024x2048 --in b=2048x2048 --constant b --type a=u8 --quant a=0.02,120 --type b=s8
    --quant b=0.01
gemm_blockwise --in a=1x4096 --type a=f16 --in b=16384x128x16 --type b=u8 --in scales=16384x128 --type scales=f16
    --constant b,scales
conv2d group=128 pads=1,1,1,1 --in src=8x128x112x112 --in weights=128x1x3x3 --constant weights --channels-last src,dst
softmax beta=4 --in src=4096x4096
layer_norm --in src=16384x1024 --in scale=1024 --in bias=1024
reduce kind=sum axes=1 --in src=4096x4096
pool2d kind=max kernel_shape=3,3 strides=2,2 pads=1,1,1,1 --in src=16x64x112x112 --channels-last src,dst
binary kind=add --in a=4096x4096 --in b=4096x4096
)";

std::vector<std::string> joined_lines(std::string_view text) {
    std::vector<std::string> lines;
    std::istringstream stream{std::string{text}};
    for (std::string line; std::getline(stream, line);)
        if (line.starts_with(' '))
            lines.back() += line.substr(line.find_first_not_of(' ') - 1);
        else if (!line.empty())
            lines.push_back(line);
    return lines;
}

/// Inputs that have a type keep it.
std::string in_f16(std::string line) {
    for (const std::string& input : parse_call(line).inputs)
        if (const std::string flag = " --type " + input.substr(0, input.find('=') + 1);
            line.find(flag) == std::string::npos)
            line += flag + "f16";
    return line;
}

} // namespace

std::vector<CheckedCall> calls_to_check(const std::vector<std::string>& filters) {
    std::vector<CheckedCall> calls;
    const auto add = [&](const std::string& line, bool is_timed) {
        calls.push_back({make_task(line, parse_call(line)), is_timed});
    };
    for (const bool is_timed : {false, true}) {
        for (const std::string& line : joined_lines(is_timed ? timed_float_calls : small_float_calls)) {
            add(line, is_timed);
            add(in_f16(line), is_timed);
        }
        for (const std::string& line : joined_lines(is_timed ? timed_calls : small_calls))
            add(line, is_timed);
    }

    const auto holds = [](const CheckedCall& call, const std::string& filter) {
        return call.name.find(filter) != std::string::npos;
    };
    for (const std::string& filter : filters)
        if (std::ranges::none_of(calls, [&](const CheckedCall& call) { return holds(call, filter); }))
            throw InputError{fmt::format("no call holds '{}'; --list prints them", filter)};
    std::erase_if(calls, [&](const CheckedCall& call) {
        return !filters.empty() && std::ranges::none_of(filters, [&](auto& filter) { return holds(call, filter); });
    });
    return calls;
}

} // namespace cleat::tools

// A picture's gradient as two planes, in the FORM that its reader wants. Either plane may be null.
#include "vision/image.h"
#include "vision/polar.h"

enum {
    form_derivative,
    form_scharr,
    form_polar, ///< An integer magnitude and phase.
    // For hog_cells.cl: a magnitude, and the phase as a fraction of its range.
    form_cell,
    form_dalal_triggs,
};

INLINE vec intensities(SrcPtr pixels, const Picture* picture, int y, int x) {
    const vec values = pixels_at(pixels, picture, y, x);
    return GAMMA ? sqrt(values) : values;
}

INLINE Gradient gradient_at(SrcPtr pixels, const Picture* picture, Coord place) {
    const int reach = FORM == form_scharr;
    Gradient sum = {(vec)0, (vec)0};
    NO_UNROLL
    for (int i = -reach; i <= reach; ++i) {
        const float weight = reach == 0 ? 1 : i == 0 ? 10 : 3;
        const int y = place.y, x = place.x;
        sum.x += weight * (intensities(pixels, picture, y + i, x + 1) - intensities(pixels, picture, y + i, x - 1));
        sum.y += weight * (intensities(pixels, picture, y + 1, x + i) - intensities(pixels, picture, y - 1, x + i));
    }
    return sum;
}

/// From 0 to 2 pi, by the polynomial that OpenCV's models were trained with.
INLINE vec approximate_angle(Gradient gradient) {
    const vec across = fabs(gradient.x), down = fabs(gradient.y);
    const vec ratio = min(across, down) / max(max(across, down), (vec)FLT_MIN), square = ratio * ratio;
    vec angle = ratio * (0.99978784f + square * (-0.32580840f + square * (0.15557865f - square * 0.04432656f)));
    angle = down > across ? M_PI_2_F - angle : angle;
    angle = gradient.x < 0 ? M_PI_F - angle : angle;
    return gradient.y < 0 ? 2 * M_PI_F - angle : angle;
}

KERNEL void gradient(INPUT(src), OUTPUT(first), OUTPUT(second), SCALARS(PlaneArgs args)) {
    if (get_global_id(0) >= args.grid.count)
        return;
    const Coord place = coord_in(args.grid, get_global_id(0));
    const Gradient gradient = gradient_at(TENSOR(src), &args.src, place);

    vec first = gradient.x, second = gradient.y;
    if (FORM == form_polar || FORM == form_cell) {
        first = magnitudes(gradient, false);
        second = phases(gradient, SIGNED_PHASE) * (FORM == form_polar ? 1 : 1.0f / (SIGNED_PHASE ? 255 : 180));
    } else if (FORM == form_dalal_triggs) {
        first = sqrt(gradient.x * gradient.x + gradient.y * gradient.y);
        second = approximate_angle(gradient) * (SIGNED_PHASE ? M_1_PI_F / 2 : M_1_PI_F);
        second = second > 1 ? second - 1 : second;
    }
    const bool for_hog = FORM >= form_cell;
    if (IS_PRESENT(first))
        store_at(for_hog ? f32 : s16, TENSOR(first), args.dst[0], place, first);
    if (IS_PRESENT(second))
        store_at(for_hog ? f32 : FORM == form_polar ? u8 : s16, TENSOR(second), args.dst[1], place, second);
}

// The magnitude and phase of an integer gradient, exactly: floats make a first guess, and integers settle it.
#pragma once

#include "vector.h"

/// A fraction of 96 bits, rounded down. Ratios of 32-bit integers come too close to these for 64 to tell them apart.
typedef struct {
    ulong high;
    uint low;
} Tangent;

/// tan(k pi / 180): where an unsigned phase steps up.
constant Tangent degree_tangents[46] = {
    {0x0000000000000000, 0x00000000}, {0x0477EF6504290886, 0x31C84883}, {0x08F0914AEB0FE106, 0x71C00A79},
    {0x0D6A98A2139F3910, 0x7FB67B86}, {0x11E6B93A693203F8, 0x8A511CD4}, {0x1665A8349D55E0DF, 0xC3A230AD},
    {0x1AE81C75231D9761, 0x269F4B83}, {0x1F6ECF19881D316A, 0x992EF7DD}, {0x23FA7BF0CC9FC97D, 0x43965925},
    {0x288BE1F7639F236A, 0x6D65B8BC}, {0x2D23C3D78B9777DC, 0x697ADCB5}, {0x31C2E86EBB9D6C8C, 0x6C45726F},
    {0x366A1B58EC4697F0, 0xBC5089AA}, {0x3B1A2D82922B27B4, 0x861004D6}, {0x3FD3F5C2303EA87B, 0x03E62C75},
    {0x4498517A7B3558C4, 0xDA8BD28F}, {0x496825461CEC891B, 0x5FF26209}, {0x4E445DAE3FAD696A, 0xC189AF05},
    {0x532DEFED2586BAEF, 0x1CC09641}, {0x5825DABE30584A14, 0xAC2308F0}, {0x5D2D273CE40B516D, 0x5EDB017D},
    {0x6244E9D496741999, 0xCF806859}, {0x676E4342B0350145, 0xBBDBB7B7}, {0x6CAA61AD988A7B10, 0x635B5156},
    {0x71FA81D2A42834B7, 0x4A932504}, {0x775FF04DA66AC4B0, 0x01DF3155}, {0x7CDC0AFD1573CF11, 0x126EEB54},
    {0x827042860EEAE120, 0xF2311463}, {0x881E1BFBF5F6DE5C, 0xF673D6F6}, {0x8DE732AFDDCDF315, 0x78745346},
    {0x93CD3A2C8198E269, 0x0C7C0F25}, {0x99D200642D7CEA4A, 0x08C0AAB2}, {0x9FF77016B928AB4C, 0xE54797B4},
    {0xA63F93768EB07499, 0x7EA0F466}, {0xACAC9714B6312817, 0x8AE7B7BC}, {0xB340CD1D05FBD4D7, 0x8C7912FC},
    {0xB9FEB0ECEFAA170A, 0xF5086C5D}, {0xC0E8EB10F5B87D6B, 0xBCA03749}, {0xC80255B6AE648FB5, 0xCD685E00},
    {0xCF4E01A36541B8E2, 0x9BC7E9C3}, {0xD6CF3BC1FDF8EE38, 0x8A2895D1}, {0xDE89935DC4688731, 0xBFC259B6},
    {0xE680E1237202F8CF, 0x09CC758F}, {0xEEB94F05FCE5B3CC, 0x64DE0B3C}, {0xF7376129E92317FA, 0x773DF599},
    {0xFFFFFFFFFFFFFFFF, 0xFFFFFFFF},
};

/// tan((k + 0.5) pi / 128): where a signed one does.
constant Tangent half_step_tangents[32] = {
    {0x032449C08FC6D1B9, 0x70958FDF}, {0x096DD574D02ED7D9, 0x1581B66E}, {0x0FBA4AF51F9BC15F, 0x02AE5CAB},
    {0x160B9F7597FDEC1D, 0x22B8EC11}, {0x1C63CE377FC801AF, 0x015492C1}, {0x22C4DB0B523CDFBF, 0xE100DCAB},
    {0x2930D4E99E9CAECD, 0x596E76BB}, {0x2FA9D8A9F6B2D03F, 0x72491E42}, {0x363213DFB16EC461, 0x1237F6C7},
    {0x3CCBC7E4F93E54FB, 0x1B024EC6}, {0x43794D1D7CECF0BD, 0x9AE6107E}, {0x4A3D167B2B5D3410, 0x336036E3},
    {0x5119B550AEB246FB, 0x018421EC}, {0x5811DD7EEC9F7CD6, 0x3BD7A306}, {0x5F286A0CB43E0E11, 0xB1D4DE95},
    {0x6660623A05AFC13D, 0xC181E8F9}, {0x6DBCFF2318796B2F, 0x2CA9CF83}, {0x7541B20A8B2000F0, 0xCC045D35},
    {0x7CF22B661767B82A, 0xD311B498}, {0x84D262CDE86A67D5, 0xE6B5B02A}, {0x8CE69FF47202E563, 0x703EB355},
    {0x953384D3A794496E, 0x6D4A6512}, {0x9DBE1944F6B79476, 0xA06C7068}, {0xA68BD843D932E677, 0xA48575D9},
    {0xAFA2BF27A40973EE, 0x3FB6B218}, {0xB9095F310DF36B5A, 0xA54C29A1}, {0xC2C6F1DB8B2B8B8D, 0x04CCDADB},
    {0xCCE3707B1A1CA234, 0xED72207F}, {0xD767AFCDD1AD302B, 0x6BF32958}, {0xE25D804F3BCC17B4, 0x33337836},
    {0xEDCFD44CA9FE780D, 0xE9D03F33}, {0xF9CAECF871E48FAE, 0x0BABD5DD},
};

/// Rounded down.
INLINE ulong times(Tangent tangent, ulong value) {
    const ulong fraction = value * tangent.high;
    return mul_hi(value, tangent.high) + (fraction + (value * tangent.low >> 32) < fraction);
}

/// Some compilers take abs(INT_MIN) for an overflow.
INLINE uint size_of(int value) { return value < 0 ? -(uint)value : value; }

INLINE ulong rounded_length(int gx, int gy) {
    const ulong square = (ulong)((long)gx * gx) + (ulong)((long)gy * gy);
    ulong root = sqrt((float)square);
    if (root > 1 << 20) // A step of Newton's makes up for a float's missing digits.
        root += (long)((float)(long)(square - root * root) / (2.0f * root));
    while (root * root + root < square)
        ++root;
    while (root > 0 && root * root - root >= square)
        --root;
    return root;
}

INLINE int phase_of(int gx, int gy, bool is_signed) {
    const uint low = min(size_of(gx), size_of(gy)), high = max(size_of(gx), size_of(gy));
    const float ratio = (float)low / max(high, 1U);
    // Within a quarter of a degree, so only the nearest step is in doubt.
    const float degrees = ratio * (45 + 15.64f * (1 - ratio));
    const int nearest = is_signed ? min((int)(degrees * (128 / 180.0f)), 31) : (int)(degrees + 0.5f);
    const int passed = low > times(is_signed ? half_step_tangents[nearest] : degree_tangents[nearest], high);

    // Unsigned, it counts half degrees, and an odd number stands for all between two whole ones. That survives
    // mirroring.
    const int right_angle = is_signed ? 64 : 180;
    int angle = is_signed ? nearest + passed : low == 0 || low == high ? 2 * nearest : 2 * (nearest + passed) - 1;
    if (size_of(gy) > size_of(gx))
        angle = right_angle - angle;
    if (!is_signed && gy < 0 ? gx > 0 : gx < 0)
        angle = 2 * right_angle - angle;
    return is_signed ? (gy < 0 ? -angle : angle) & 255 : angle / 2;
}

typedef struct {
    vec x, y;
} Gradient;

INLINE vec magnitudes(Gradient gradient, bool l1) {
    const Lanes gx = {gradient.x}, gy = {gradient.y};
    Lanes result;
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i) {
        const int x = gx.lanes[i], y = gy.lanes[i];
        result.lanes[i] = convert_int_sat(l1 ? (ulong)size_of(x) + size_of(y) : rounded_length(x, y));
    }
    return result.whole;
}

INLINE vec phases(Gradient gradient, bool is_signed) {
    const Lanes gx = {gradient.x}, gy = {gradient.y};
    Lanes result;
    UNROLL_LANES
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = phase_of(gx.lanes[i], gy.lanes[i], is_signed);
    return result.whole;
}

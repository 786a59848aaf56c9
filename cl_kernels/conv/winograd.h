// Winograd's F(TILE, 3) along one axis. It evaluates three weights and INPUT_TILE inputs at INPUT_TILE points, and
// interpolates TILE outputs from their products. Each transform works in place, on values that lie `by` apart.
#pragma once

#include "vector.h"

#define INPUT_TILE (TILE + 2)
#define AT(i) line[(i)*by]

#if TILE == 2

// The points are 0, 1, -1 and infinity.

INLINE void transform_weights(vec* line, int by) {
    const vec even = AT(0) + AT(2), odd = AT(1);
    AT(3) = AT(2);
    AT(1) = 0.5f * (even + odd);
    AT(2) = 0.5f * (even - odd);
}

INLINE void transform_inputs(vec* line, int by) {
    const vec even = AT(2), odd = AT(1);
    AT(0) -= even;
    AT(1) = even + odd;
    AT(2) = even - odd;
    AT(3) -= odd;
}

INLINE void transform_products(vec* line, int by) {
    AT(0) += AT(1) + AT(2);
    AT(1) = AT(1) - AT(2) + AT(3);
}

#else

// The points are 0, P, -P, Q, -Q and infinity. Nearly reciprocal P and Q give half the error of the usual 1 and 2, and
// these have few bits, so that their powers are exact.
#define P 0.625f
#define Q 1.5f
#define PP (P * P)
#define QQ (Q * Q)

INLINE void set_pair(vec* line, int by, int first, vec even, float point, vec odd) {
    AT(first) = even + point * odd;
    AT(first + 1) = even - point * odd;
}

INLINE void transform_weights(vec* line, int by) {
    const vec g0 = AT(0), g1 = AT(1), g2 = AT(2);
    // One over the product of a point's distances to the others.
    const float for_0 = 1 / (PP * QQ), for_p = 1 / (2 * PP * (PP - QQ)), for_q = 1 / (2 * QQ * (QQ - PP));
    AT(0) = for_0 * g0;
    set_pair(line, by, 1, for_p * (g0 + PP * g2), for_p * P, g1);
    set_pair(line, by, 3, for_q * (g0 + QQ * g2), for_q * Q, g1);
    AT(5) = g2;
}

INLINE void transform_inputs(vec* line, int by) {
    const vec d1 = AT(1), d2 = AT(2), d3 = AT(3), d4 = AT(4);
    AT(0) = PP * QQ * AT(0) + (d4 - (PP + QQ) * d2);
    set_pair(line, by, 1, d4 - QQ * d2, P, d3 - QQ * d1);
    set_pair(line, by, 3, d4 - PP * d2, Q, d3 - PP * d1);
    AT(5) = PP * QQ * d1 + (AT(5) - (PP + QQ) * d3);
}

INLINE void transform_products(vec* line, int by) {
    const vec even_p = AT(1) + AT(2), odd_p = AT(1) - AT(2), even_q = AT(3) + AT(4), odd_q = AT(3) - AT(4);
    AT(0) += even_p + even_q;
    AT(1) = P * odd_p + Q * odd_q;
    AT(2) = PP * even_p + QQ * even_q;
    AT(3) = PP * P * odd_p + (QQ * Q * odd_q + AT(5));
}

#endif

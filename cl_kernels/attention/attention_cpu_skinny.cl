// Attention on a CPU for too few queries to fill a vector, as in decoding. The lanes lie along the heads, which are
// dense and in whole vectors, so keys and values are read where they are.
#include "attention/attention_cpu.h"
#include "lane_sums.h"

#define HEAD_VECS (SIZE_LIMIT / VEC)
#define KEY_VECS (TILE_N / VEC)
// The vectors of a value that are taken at once.
#define NR 2

INLINE void prefetch_row(int type, SrcPtr tensor, size_t at, int size) {
    NO_UNROLL
    for (SrcPtr line = address_of(type, tensor, at); line < address_of(type, tensor, at + size); line += CACHE_LINE)
        prefetch_line(line);
}

/// For VEC keys from `key` on, vectors whose lanes add up to their products with the queries. None is past `last`.
INLINE void multiply_keys(const AttentionArgs* args, const Head* head, vec queries[][TILE_M], int key, int last,
                          vec products[VEC][TILE_M]) {
    NO_UNROLL
    for (int lane = 0; lane < VEC; lane += NR) {
        vec acc[NR][TILE_M] = {{0}};
        NO_UNROLL
        for (size_t i = 0; i < args->size / VEC; ++i)
            EACH (j, NR) {
                const size_t row = min(key + lane + j, last);
                const vec k = load_vec(K_TYPE, head->k, head->k_at + row * args->k.row + i * VEC);
                EACH (query, TILE_M)
                    acc[j][query] += queries[i][query] * k;
            }
        EACH (j, NR) {
            const size_t row = key + lane + j;
            prefetch_row(K_TYPE, head->k, head->k_at + (row + TILE_N) * args->k.row, args->size);
            prefetch_row(V_TYPE, head->v, head->v_at + row * args->v.row, args->value_size);
            EACH (query, TILE_M)
                products[lane + j][query] = acc[j][query];
        }
    }
}

/// `sums = rescale sums + weights values`, for `count` keys from `first` on.
INLINE void add_values(const AttentionArgs* args, const Head* head, Lanes weights[][KEY_VECS], const float* rescale,
                       size_t first, size_t count, vec sums[][TILE_M]) {
    NO_UNROLL
    for (int i = 0; i < args->value_size / VEC; i += NR) {
        vec acc[NR][TILE_M];
        EACH (j, NR)
            EACH (query, TILE_M)
                acc[j][query] = rescale[query] * sums[i + j][query];
        NO_UNROLL
        for (size_t key = 0; key < count; ++key)
            EACH (j, NR) {
                const size_t column = min((i + j) * VEC, args->value_size - VEC);
                const vec v = load_vec(V_TYPE, head->v, head->v_at + (first + key) * args->v.row + column);
                EACH (query, TILE_M)
                    acc[j][query] += ((const float*)weights[query])[key] * v;
            }
        EACH (j, NR)
            EACH (query, TILE_M)
                sums[i + j][query] = acc[j][query];
    }
}

KERNEL void attention_cpu_skinny(ATTENTION_PARAMETERS) {
    vec queries[HEAD_VECS][TILE_M], sums[HEAD_VECS][TILE_M] = {{0}}, totals[TILE_M] = {0};
    Lanes weights[TILE_M][KEY_VECS] = {{0}}, numbers;
    float largest[TILE_M], rescale[TILE_M];

    DECLARE_HEAD(head);
    const int rows = min(TILE_M, args.queries - head.first_query);
    for (int row = 0; row < TILE_M; ++row) {
        const uint at = head.q_at + (head.first_query + min(row, rows - 1)) * args.q.row;
        for (int i = 0; i < args.size; i += VEC)
            queries[i / VEC][row] = load_strided(Q_TYPE, head.q, at + i * args.q.column.stride, args.q.column, VEC);
        largest[row] = -INFINITY;
        rescale[row] = 0;
    }
    EACH (i, VEC)
        numbers.lanes[i] = i;

    const int2 keys = keys_of_tile(&args, &head);
    for (int first = keys.x, count; first < keys.y; first += count) {
        count = min(TILE_N, keys.y - first);
        for (int key = 0; key < count; key += VEC) {
            vec products[VEC][TILE_M];
            multiply_keys(&args, &head, queries, first + key, keys.y - 1, products);
            for (int row = 0; row < rows; ++row) {
                const int query = head.first_query + row;
                const float2 visible = convert_float2(visible_keys(&args, &head, query) - (first + key));
                const vec scores = scores_of(&args, &head, lane_sums(&products[0][row], TILE_M), query, first + key,
                                             (uint2)(0, 1), count - key);
                weights[row][key / VEC].whole =
                    numbers.whole >= visible.x && numbers.whole < visible.y ? scores : (vec)-INFINITY;
            }
        }

        for (int row = 0; row < rows; ++row) {
            Lanes highest = {(vec)largest[row]};
            for (int i = 0; i * VEC < count; ++i)
                highest.whole = weights[row][i].whole > highest.whole ? weights[row][i].whole : highest.whole;
            float top = highest.lanes[0];
            EACH (i, VEC)
                top = highest.lanes[i] > top ? highest.lanes[i] : top;
            const float reference = REFERENCE(float, top);
            rescale[row] = exp2_ftz((vec)(largest[row] - reference) * M_LOG2E_F).s0;
            largest[row] = top;
            totals[row] *= rescale[row];
            for (int i = 0; i * VEC < count; ++i)
                totals[row] += weights[row][i].whole = exp2_ftz((weights[row][i].whole - reference) * M_LOG2E_F);
        }
        add_values(&args, &head, weights, rescale, first, count, sums);
    }

    for (int row = 0; row < rows; ++row)
        for (int column = 0; column < args.value_size; column += VEC)
            store_results(&args, &head, head.first_query + row, column,
                          sums[column / VEC][row] / sum_lanes(totals[row]));
}

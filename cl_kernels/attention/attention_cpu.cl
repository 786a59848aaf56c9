// Attention on a CPU. A work-item takes a tile, with its lanes along the queries. The softmax then needs no sums across
// lanes, and both products are a scalar of k or v times vectors that stay in the first-level cache.
#include "attention/attention_cpu.h"

#define QUERY_VECS (TILE_M / VEC)
#define MR 4
#define PITCH (SIZE_LIMIT + VEC)

/// A value for each query of the tile.
typedef union {
    vec vectors[QUERY_VECS];
    float lanes[TILE_M];
} Column;

#define EACH_VEC(j)                                                                                                    \
    UNROLL                                                                                                             \
    for (int j = 0; j < QUERY_VECS; ++j)
#define EACH_ACC(i, j)                                                                                                 \
    UNROLL                                                                                                             \
    for (int i = 0; i < MR; ++i)                                                                                       \
        EACH_VEC (j)

/// `count` rows as floats, and zeros up to a multiple of MR rows and of VEC columns.
INLINE void stage_rows(int type, SrcPtr tensor, uint at, const HeadLayout* layout, int count, int size, float* staged) {
    const int whole_rows = layout->column.dense && size % VEC == 0 ? count : 0;
    for (int row = 0; row < whole_rows; ++row) {
        const SrcPtr from = address_of(type, tensor, at + row * layout->row);
        UNROLL
        for (int i = 0; i < SIZE_LIMIT; i += VEC)
            if (i < size)
                *(unaligned_float*)(staged + row * PITCH + i) = load_vec(type, from, i);
    }
    for (int row = whole_rows; row < (count + MR - 1) / MR * MR; ++row)
        for (int i = 0; i < size; i += VEC)
            *(unaligned_float*)(staged + row * PITCH + i) =
                load_strided(type, tensor, at + row * layout->row + i * layout->column.stride, layout->column,
                             row < count ? size - i : 0);
}

/// The rows of a head lie too far apart for the hardware to fetch them ahead.
INLINE void prefetch_rows(int type, SrcPtr tensor, uint at, const HeadLayout* layout, int begin, int end, int size) {
    const size_t bytes = layout->column.dense ? address_of(type, tensor, size) - tensor : 0;
    for (int row = begin; row < end; ++row) {
        NO_UNROLL
        for (size_t i = 0; i < bytes; i += CACHE_LINE)
            prefetch_line(address_of(type, tensor, at + row * layout->row) + i);
    }
}

/// `sums[i] += scalars[i i_stride + k k_stride] columns[k]`, over all k.
INLINE void microkernel(Column* sums, const float* scalars, int i_stride, int k_stride, const Column* columns,
                        int count) {
    vec acc[MR][QUERY_VECS];
    EACH_ACC (i, j) {
        acc[i][j] = sums[i].vectors[j];
    }
    UNROLL_BY(2)
    for (size_t k = 0; k < count; ++k)
        EACH_ACC (i, j) {
            acc[i][j] += scalars[i * i_stride + k * k_stride] * columns[k].vectors[j];
        }
    EACH_ACC (i, j) {
        sums[i].vectors[j] = acc[i][j];
    }
}

INLINE void clear_columns(Column* columns, int count) {
    for (int i = 0; i < count; ++i)
        EACH_VEC (j) {
            columns[i].vectors[j] = 0;
        }
}

KERNEL void attention_cpu(ATTENTION_PARAMETERS) {
    Column queries[SIZE_LIMIT], sums[SIZE_LIMIT], scores[TILE_N], largest, total;
    float staged[TILE_N * PITCH] __attribute__((aligned(64)));
    union {
        VECTOR_OF(int) vectors[QUERY_VECS];
        int lanes[TILE_M];
    } begins, ends;

    DECLARE_HEAD(head);
    const int rows = min(TILE_M, args.queries - head.first_query), columns = (args.value_size + MR - 1) / MR * MR;
    for (int row = 0; row < TILE_M; ++row) {
        const int query = head.first_query + min(row, rows - 1);
        stage_rows(Q_TYPE, head.q, head.q_at + query * args.q.row, &args.q, 1, args.size, staged);
        for (int i = 0; i < args.size; ++i)
            queries[i].lanes[row] = staged[i];
        const int2 visible = visible_keys(&args, &head, query);
        begins.lanes[row] = visible.x;
        ends.lanes[row] = visible.y;
        largest.lanes[row] = -INFINITY;
        total.lanes[row] = 0;
    }
    clear_columns(sums, columns);

    const int2 keys = keys_of_tile(&args, &head);
    for (int first = keys.x, count; first < keys.y; first += count) {
        count = min(TILE_N, keys.y - first);
        stage_rows(K_TYPE, head.k, head.k_at + first * args.k.row, &args.k, count, args.size, staged);
        clear_columns(scores, TILE_N);
        for (int key = 0; key < count; key += MR) {
            const int own = first + key, next = own + TILE_N;
            prefetch_rows(V_TYPE, head.v, head.v_at, &args.v, own, min(own + MR, keys.y), args.value_size);
            prefetch_rows(K_TYPE, head.k, head.k_at, &args.k, next, min(next + MR, keys.y), args.size);
            microkernel(scores + key, staged + key * PITCH, PITCH, 1, queries, args.size);
        }

        NO_UNROLL
        for (int j = 0; j < QUERY_VECS; ++j) {
            vec highest = largest.vectors[j];
            for (int key = 0; key < count; ++key) {
                vec score = scores_of(&args, &head, scores[key].vectors[j], head.first_query + j * VEC, first + key,
                                      (uint2)(1, 0), rows - j * VEC);
                score = first + key >= begins.vectors[j] && first + key < ends.vectors[j] ? score : (vec)-INFINITY;
                highest = score > highest ? score : highest;
                scores[key].vectors[j] = score;
            }
            const vec reference = REFERENCE(vec, highest),
                      rescale = exp2_ftz((largest.vectors[j] - reference) * M_LOG2E_F);
            vec sum = 0;
            for (int key = 0; key < count; ++key)
                sum += scores[key].vectors[j] = exp2_ftz((scores[key].vectors[j] - reference) * M_LOG2E_F);
            largest.vectors[j] = highest;
            total.vectors[j] = total.vectors[j] * rescale + sum;
            for (int i = 0; i < columns; ++i)
                sums[i].vectors[j] *= rescale;
        }

        stage_rows(V_TYPE, head.v, head.v_at + first * args.v.row, &args.v, count, args.value_size, staged);
        for (int column = 0; column < columns; column += MR)
            microkernel(sums + column, staged + column, 1, PITCH, scores, count);
    }

    for (int row = 0; row < rows; ++row)
        for (int column = 0; column < args.value_size; column += VEC) {
            Lanes results;
            UNROLL
            for (int i = 0; i < VEC; ++i)
                results.lanes[i] = sums[min(column + i, columns - 1)].lanes[row];
            store_results(&args, &head, head.first_query + row, column, results.whole / total.lanes[row]);
        }
}

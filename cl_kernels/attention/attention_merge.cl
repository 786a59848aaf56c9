// Joins the results of the work-groups that shared the keys, where the last of them cannot.
#include "attention/attention_merge.h"

KERNEL void attention_merge(INPUT(parts), OUTPUT(dst), SCALARS(AttentionArgs args)) {
    const uint quads = args.queries * args.quads.value, head = get_global_id(0) / quads;
    if (head < args.all_heads)
        merge_in_head(&args, TENSOR(parts), TENSOR(dst), head, get_global_id(0) % quads);
}

#include "model/step/time_shares.h"

#include <stdlib.h>

struct claim_boundary {
    int64_t ns;
    struct time_claim *claim;
};

static int by_device_and_time(const void *left_item, const void *right_item)
{
    const struct claim_boundary *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->claim->device_index, right->claim->device_index),
                    COMPARE(left->ns, right->ns));
}

double time_share_out(struct time_claim *claims, size_t count)
{
    struct claim_boundary *boundaries = memory_array(count, 2 * sizeof *boundaries),
                          *end = boundaries;
    for (size_t i = 0; i < count; i++) {
        claims[i].share_ns = 0;
        if (claims[i].end_ns <= claims[i].start_ns)
            continue;
        *end++ = (struct claim_boundary){claims[i].start_ns, &claims[i]};
        *end++ = (struct claim_boundary){claims[i].end_ns, &claims[i]};
    }
    qsort(boundaries, (size_t)(end - boundaries), sizeof *boundaries, by_device_and_time);

    /* A claim gets what `each_ns` grows by between its two boundaries. */
    double each_ns = 0, all_ns = 0;
    int64_t sharing_count = 0, hiding_count = 0;
    for (const struct claim_boundary *at = boundaries; at < end; at++) {
        if (sharing_count > 0 && hiding_count == 0) {
            all_ns += (double)(at->ns - at[-1].ns);
            each_ns += (double)(at->ns - at[-1].ns) / (double)sharing_count;
        }
        int change = at->ns == at->claim->start_ns ? 1 : -1;
        if (at->claim->hides_others) {
            hiding_count += change;
        } else {
            sharing_count += change;
            at->claim->share_ns -= change * each_ns;
        }
    }
    free(boundaries);
    return all_ns;
}

struct time_claim exposure_claim(const struct node *node, size_t device_index, int64_t start_ns,
                                 int64_t end_ns)
{
    bool is_collective = node && node_is_collective(node);
    bool computes = !is_collective && (!node || node->kind == NODE_KERNEL);
    return (struct time_claim){device_index, start_ns,
                               is_collective || computes ? end_ns : start_ns, computes};
}

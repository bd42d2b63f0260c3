/* A piece of work, as the search for layers sees it. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_WORK_H
#define GRAPHEXPORT_MODEL_LAYERS_WORK_H

#include "trace/trace.h"

/* What its op, or for the last its name, says of it. */
enum work_trait {
    WORK_PRODUCT = 1 << 0, /* Matmul, Conv or Attention */
    WORK_CONV = 1 << 1,
    WORK_ATTENTION = 1 << 2,
    WORK_SOFTMAX = 1 << 3,
    WORK_NORM = 1 << 4,
    WORK_REDUCE = 1 << 5,
    WORK_ELEMENTWISE = 1 << 6,
    WORK_INDEX = 1 << 7,
    WORK_CAST = 1 << 8,
    WORK_BACKWARD = 1 << 9,
};

/* Ways to call two pieces of work the same, from the most tolerant. */
enum work_key {
    KEY_OP, /* where there is none, the function */
    KEY_OP_AND_SHAPE,
    KEY_FUNCTION,
    KEY_FUNCTION_AND_SHAPE,
    KEY_COUNT,
};

struct work_item {
    uint64_t keys[KEY_COUNT];
    unsigned traits;
};

/* The work from `first` up to `end`, of some sequence. */
struct work_range {
    size_t first, end;
};

struct work_item work_of(const struct node *node);

/* Those of the traits that the node's op gives. */
unsigned op_traits(const struct node *node);

/* How many in the range have any of `traits`. */
size_t work_count(const struct work_item *sequence, struct work_range range, unsigned traits);

/* The position of the first of those; range.end if there is none. */
size_t work_find(const struct work_item *sequence, struct work_range range, unsigned traits);

static inline size_t range_length(struct work_range range)
{
    return range.end - range.first;
}

#endif

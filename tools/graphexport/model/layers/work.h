/* A piece of work, as the search for layers sees it. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_WORK_H
#define GRAPHEXPORT_MODEL_LAYERS_WORK_H

#include "trace/trace.h"

enum {
    MAX_PROLOGUE = 64 /* the work before the first product that may mark a pass */
};

/* What its op says of it, but for the last two. */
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
    WORK_BACKWARD = 1 << 9, /* by its name */
    WORK_INPUT = 1 << 10,   /* see inputs_mark() */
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

/* Gives WORK_INPUT to the lookups that open the step and recur after a token is chosen: each is
 * the embedding of a new pass, such as a draft model's. One that recurs with most attentions is a
 * layer's own. */
void inputs_mark(struct work_item *sequence, size_t count);

/* How many in the range have any of `traits`. */
size_t work_count(const struct work_item *sequence, struct work_range range, unsigned traits);

/* The position of the first of those; range.end if there is none. */
size_t work_find(const struct work_item *sequence, struct work_range range, unsigned traits);

static inline size_t range_length(struct work_range range)
{
    return range.end - range.first;
}

#endif

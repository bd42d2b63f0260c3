/* A stack is a row of like layers: an approximate tandem repeat in a sequence of work. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_STACK_H
#define GRAPHEXPORT_MODEL_LAYERS_STACK_H

#include "model/layers/work.h"

struct layer_stack {
    size_t *cuts; /* layer i runs from cuts[i] up to cuts[i + 1] */
    size_t count; /* of layers: at least two, or 0 if there is no stack */
};

/* The stack on which most of the range's work agrees. The caller frees `cuts`. */
struct layer_stack stack_find(const struct work_item *sequence, struct work_range range);

static inline struct work_range stack_layer(const struct layer_stack *stack, size_t index)
{
    return (struct work_range){stack->cuts[index], stack->cuts[index + 1]};
}

static inline struct work_range stack_range(const struct layer_stack *stack)
{
    return (struct work_range){stack->cuts[0], stack->cuts[stack->count]};
}

#endif

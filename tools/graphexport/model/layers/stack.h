/* A stack is a row of like layers: an approximate tandem repeat in a sequence of work. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_STACK_H
#define GRAPHEXPORT_MODEL_LAYERS_STACK_H

#include "model/layers/work.h"

struct stack {
    size_t *cuts; /* layer i runs from cuts[i] up to cuts[i + 1] */
    size_t count; /* of layers: at least two, or 0 if there is no stack */
};

/* The stack on which most of the stretch's work agrees. The caller frees `cuts`. */
struct stack stack_find(const struct work *sequence, struct stretch stretch);

static inline struct stretch stack_layer(const struct stack *stack, size_t index)
{
    return (struct stretch){stack->cuts[index], stack->cuts[index + 1]};
}

static inline struct stretch stack_stretch(const struct stack *stack)
{
    return (struct stretch){stack->cuts[0], stack->cuts[stack->count]};
}

#endif

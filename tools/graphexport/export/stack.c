#include "export/stack.h"

#include "trace/names.h"

#include <assert.h>

void stack_extend(struct stack *stack, const struct node *node)
{
    if (!node)
        return;
    stack->count += (size_t)node->depth + 1;
    assert(stack->count <= STACK_MAX_FRAMES);
    for (size_t i = stack->count; node; node = node->parent)
        stack->frames[--i] = node;
}

size_t stack_shown_count(const struct stack *stack, const struct selection *selection)
{
    const struct filter *filter = selection_filter(selection);
    if (!filter->scope && !selection_has(selection, stack->frames[stack->count - 1]))
        return 0;
    size_t first = 0;
    while (first < stack->count && !selection_has(selection, stack->frames[first]))
        first++;
    if (first == stack->count)
        return 0;
    size_t limit = first + (size_t)filter->depth;
    return filter->depth > 0 && limit < stack->count ? limit : stack->count;
}

const char *frame_name(const struct node *node, bool labels_op)
{
    if (labels_op && !node_is_scope(node) && node->kind != NODE_GRAPH_LAUNCH)
        return node_operation(node);
    const char *name = node_own_name(node);
    return *name ? name : "(unnamed)";
}

const char *frame_prefix(const struct node *node)
{
    return node->kind == NODE_GRAPH_LAUNCH ? "replay of " : "";
}

#include "export/stack.h"

#include "trace/names.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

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

/* A narrow box shows only the start of its name, so "model.mlp" under "model" reads "mlp". */
static const char *scope_own_name(const struct node *scope)
{
    const char *name = scope->name;
    size_t length = scope->parent ? strlen(scope->parent->name) : 0;
    bool repeats_parent = length > 0 && strncmp(name, scope->parent->name, length) == 0 &&
                          name[length] == '.' && isalpha((unsigned char)name[length + 1]);
    return repeats_parent ? name + length + 1 : name;
}

const char *frame_name(const struct node *node, bool labels_op)
{
    if (labels_op && !node_is_scope(node) && node->kind != NODE_GRAPH_LAUNCH)
        return node_operation(node);
    const char *name = node_is_scope(node) ? scope_own_name(node) : node->short_name;
    return *name ? name : "(unnamed)";
}

const char *frame_prefix(const struct node *node)
{
    return node->kind == NODE_GRAPH_LAUNCH ? "replay of " : "";
}

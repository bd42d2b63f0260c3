#include "trace/naming/ops.h"

#include <stdlib.h>

/* Of one function. Many nodes share it, so the rules see each name once. */
struct meanings {
    struct kernel_meaning past, present;
    bool is_read;
};

static const char *text_keep(struct arena *arena, const char *text)
{
    return text ? arena_text(arena, text) : NULL;
}

static struct kernel_meaning meaning_find(struct naming *naming, const char *name,
                                          struct arena *arena)
{
    struct kernel_meaning meaning;
    if (!naming_kernel(naming, name, &meaning))
        memory_exhausted();
    meaning.op = text_keep(arena, meaning.op);
    meaning.category = text_keep(arena, meaning.category);
    meaning.src_dtype = text_keep(arena, meaning.src_dtype);
    meaning.dst_dtype = text_keep(arena, meaning.dst_dtype);
    return meaning;
}

static bool is_same(const char *left, const char *right)
{
    return text_compare(left, right) == 0;
}

static bool has_category(const struct node *node, const struct kernel_meaning *meaning)
{
    return meaning->category ? is_same(node->category, meaning->category) : !node->own_category;
}

/* Whether the trace holds just what `meaning` says of the kernel. */
static bool is_as_stored(const struct node *node, const struct kernel_meaning *meaning)
{
    const struct function *function = node->kernel->function;
    return is_same(node->op, meaning->op) && has_category(node, meaning) &&
           is_same(function->src_dtype, meaning->src_dtype) &&
           is_same(function->dst_dtype, meaning->dst_dtype);
}

/* `node` is the function's first. */
static struct meanings function_name(struct trace *trace, const struct rule_history *history,
                                     const struct node *node)
{
    struct function *function = (struct function *)node->kernel->function;
    struct kernel_meaning present = meaning_find(history->present, function->name, &trace->arena);
    if (is_as_stored(node, &present) && function->promotes == present.promotes)
        return (struct meanings){present, present, true};

    struct kernel_meaning past = meaning_find(history->past, function->name, &trace->arena);
    if (present.user_gave_op || is_as_stored(node, &past)) {
        function->src_dtype = present.src_dtype;
        function->dst_dtype = present.dst_dtype;
    }
    function->promotes = present.promotes || (function->promotes && !past.promotes);
    return (struct meanings){past, present, true};
}

bool ops_name(struct trace *trace, const struct rule_history *history)
{
    struct meanings *by_function = memory_array(trace->function_count, sizeof *by_function);
    bool has_new_category = false;
    for (struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
        if (!node->kernel || !is_known(node->kernel->function->id))
            continue;
        struct meanings *meanings = &by_function[node->kernel->function - trace->functions];
        if (!meanings->is_read)
            *meanings = function_name(trace, history, node);
        if (!meanings->present.user_gave_op &&
            !(is_same(node->op, meanings->past.op) && has_category(node, &meanings->past)))
            continue;
        has_new_category |= !has_category(node, &meanings->present);
        node->op = meanings->present.op;
        node->own_category = meanings->present.category;
    }
    free(by_function);
    return has_new_category;
}

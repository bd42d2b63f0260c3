#include "analysis/source/kernels.h"

#include <stdlib.h>
#include <string.h>

static int compare_uses(const void *left_item, const void *right_item)
{
    const struct kernel_use *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->total_ns, left->total_ns),
                    COMPARE(left->function->id, right->function->id));
}

static void use_add(struct kernel_use *use, const struct node *node)
{
    use->node_count++;
    use->run_count = known_add(use->run_count, node->stats.count);
    use->total_ns = known_add(use->total_ns, node_estimated_ns(node));
    use->has_uncounted |= !is_known(node->stats.count);
    use->estimated |= node_is_sampled(node);
    if (is_known(node->stats.total_ns))
        use->timing |= node_timing(node);
    else
        use->untimed_count = known_add(use->untimed_count, node->stats.count);
}

static struct kernel_list list_selected(const struct trace *trace,
                                        const struct selection *selection)
{
    struct kernel_use *uses = memory_array(trace->function_count, sizeof *uses);
    for (size_t i = 0; i < trace->function_count; i++)
        uses[i] = (struct kernel_use){
            .function = &trace->functions[i], .run_count = UNKNOWN, .total_ns = UNKNOWN};
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (!node->kernel || !selection_has(selection, node))
            continue;
        const struct function *function = trace_function(trace, node->kernel->function->id);
        if (!function)
            continue;
        use_add(&uses[function - trace->functions], node);
    }
    struct kernel_list list = {uses, 0};
    for (size_t i = 0; i < trace->function_count; i++)
        if (uses[i].node_count)
            uses[list.count++] = uses[i];
    qsort(uses, list.count, sizeof *uses, compare_uses);
    return list;
}

static bool is_named(const struct function *function, const char *pattern)
{
    return glob_matches(pattern, function->name) || glob_matches(pattern, function->short_name) ||
           glob_matches(pattern, function->symbol) ||
           (function->code_hash && glob_matches(pattern, function->code_hash));
}

static bool mentions(const struct function *function, const char *pattern)
{
    return strstr(function->name, pattern);
}

/* Leaves the list alone, and returns false, if nothing matches. */
static bool keep_matches(struct kernel_list *list, const char *pattern,
                         bool (*matches)(const struct function *, const char *))
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (matches(list->uses[i].function, pattern))
            list->uses[kept++] = list->uses[i];
    if (kept)
        list->count = kept;
    return kept;
}

bool kernel_list_find(struct kernel_list *list, const struct trace *trace,
                      const struct selection *selection, const char *pattern, struct error *err)
{
    *list = list_selected(trace, selection);
    const struct filter *filter = selection_filter(selection);
    return !pattern || keep_matches(list, pattern, is_named) ||
           keep_matches(list, pattern, mentions) ||
           error_set(err, "no kernel%s matches '%s': `graphexport source %s` lists them",
                     filter->graphs || filter->scope ? " of the chosen graphs and scopes" : "",
                     pattern, trace->path);
}

void kernel_list_free(struct kernel_list *list)
{
    free(list->uses);
}

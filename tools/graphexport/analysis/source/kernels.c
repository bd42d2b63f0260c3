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

/* The steps' sums are their mean step's amounts, times their number. */
static void call_add(struct kernel_use *use, const struct step_profile *profile,
                     const struct call *call)
{
    int64_t runs = known_round(call->runs * (double)profile->step_count);
    use->run_count = known_add(use->run_count, runs);
    use->total_ns =
        known_add(use->total_ns, known_round(call->self_ns * (double)profile->step_count));
    use->has_uncounted |= isnan(call->runs);
    use->estimated |= profile->is_estimated || profile->read_count < profile->step_count;
    use->timing |= call->timing;
    if (isnan(call->self_ns))
        use->untimed_count = known_add(use->untimed_count, runs);
}

/* SIZE_MAX if the node is no kernel of a known function. */
static size_t function_index(const struct trace *trace, const struct node *node)
{
    const struct function *function =
        node->kernel ? trace_function(trace, node->kernel->function->id) : NULL;
    return function ? (size_t)(function - trace->functions) : SIZE_MAX;
}

static void calls_add(struct kernel_use *uses, const struct step_profile *profile,
                      const struct selection *selection)
{
    const struct trace *trace = profile->steps->trace;
    bool *is_counted = memory_array(trace->node_count, sizeof *is_counted);
    for (const struct call *call = profile->calls; call < profile->calls + profile->call_count;
         call++) {
        size_t index = function_index(trace, call->node);
        if (index == SIZE_MAX || !call_is_selected(call, selection))
            continue;
        uses[index].node_count += !is_counted[call->node->index];
        is_counted[call->node->index] = true;
        call_add(&uses[index], profile, call);
    }
    free(is_counted);
}

static struct kernel_list list_selected(const struct trace *trace,
                                        const struct step_profile *profile,
                                        const struct selection *selection)
{
    struct kernel_use *uses = memory_array(trace->function_count, sizeof *uses);
    for (size_t i = 0; i < trace->function_count; i++)
        uses[i] = (struct kernel_use){
            .function = &trace->functions[i], .run_count = UNKNOWN, .total_ns = UNKNOWN};
    if (profile)
        calls_add(uses, profile, selection);
    for (size_t i = 0; !profile && i < trace->node_count; i++) {
        size_t index = function_index(trace, &trace->nodes[i]);
        if (index != SIZE_MAX && selection_has(selection, &trace->nodes[i]))
            use_add(&uses[index], &trace->nodes[i]);
    }
    struct kernel_list list = {profile, uses};
    for (size_t i = 0; i < trace->function_count; i++)
        if (uses[i].node_count)
            uses[list.count++] = uses[i];
    qsort(uses, list.count, sizeof *uses, compare_uses);
    return list;
}

static bool is_named(const struct function *function, const char *pattern)
{
    return glob_matches(pattern, function->name) || glob_matches(pattern, function->short_name) ||
           glob_matches(pattern, function->base_name) || glob_matches(pattern, function->symbol) ||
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
                      const struct step_profile *profile, const struct selection *selection,
                      const char *pattern, struct error *err)
{
    *list = list_selected(trace, profile, selection);
    const struct filter *filter = selection_filter(selection);
    return !pattern || keep_matches(list, pattern, is_named) ||
           keep_matches(list, pattern, mentions) ||
           error_set(err, "no kernel%s matches '%s': `graphexport source %s` lists them",
                     profile                           ? " of the chosen steps"
                     : filter->graphs || filter->scope ? " of the chosen graphs and scopes"
                                                       : "",
                     pattern, trace->path);
}

void kernel_list_free(struct kernel_list *list)
{
    free(list->uses);
}

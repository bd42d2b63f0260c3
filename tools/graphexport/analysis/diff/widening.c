/* A wider type spreads from where it slips in, and needs casts wherever it meets the narrower one.
 * The place to fix is the first, which this finds in the launch order of B's typical step. */
#include "analysis/diff/stages.h"
#include "model/step/step_run.h"

#include <stdlib.h>

struct work_order {
    const struct work **items; /* the kernels, once for each run */
    size_t count, capacity;
};

static void node_append(struct work_order *order, const struct diff_side *side,
                        const struct node *node)
{
    if (node->kernel && side->by_node[node->index])
        APPEND(order->items, order->count, order->capacity) = side->by_node[node->index];
}

static void graph_append(struct work_order *order, const struct diff_side *side,
                         const struct graph *graph)
{
    for (size_t i = 0; graph && i < graph->node_count; i++)
        node_append(order, side, graph->nodes[i]);
}

static bool order_read(struct work_order *order, const struct diff_side *side, struct error *err)
{
    if (side->unreplayed) {
        graph_append(order, side, side->unreplayed);
        return true;
    }
    struct step_run run;
    bool succeeded = step_run_read(&run, side->profile->steps, side->kind->typical, err);
    for (size_t i = 0, k = 0; succeeded && (i < run.execution_count || k < run.launch_count);)
        if (k == run.launch_count ||
            (i < run.execution_count && run.executions[i].id < run.launches[k].first_execution_id))
            node_append(order, side, run.executions[i++].node);
        else
            graph_append(order, side, run.launches[k++].graph);
    step_run_free(&run);
    return succeeded;
}

/* The number in "bfloat16" or "float8_e4m3fn"; 0 if there is none. */
static long dtype_bits(const char *dtype)
{
    return dtype ? strtol(dtype + strcspn(dtype, "0123456789"), NULL, 10) : 0;
}

/* Where a name gives one dtype alone, 32 bits or more are taken for the wider. NULL if unknown. */
static const char *wider_dtype(struct cast cast)
{
    long src_bits = dtype_bits(cast.src_dtype), dst_bits = dtype_bits(cast.dst_dtype);
    const char *dtype = dst_bits >= src_bits ? cast.dst_dtype : cast.src_dtype;
    return (src_bits > 0 && dst_bits > 0) || dtype_bits(dtype) >= 32 ? dtype : NULL;
}

static bool is_new(const struct work *work)
{
    return !work->match || work->match->identity != work->identity;
}

/* By index in B's work, whether it is an added cast; NULL if there is none. The caller frees it. */
static bool *added_casts_mark(const struct diff *diff, const struct comparison *comparison)
{
    const struct diff_side *side = comparison->sides[SIDE_B];
    bool *is_added = NULL;
    for (size_t i = 0; i < diff->changes.count; i++) {
        const struct change *change = &diff->changes.items[i];
        if (change->comparison != comparison || change->kind != CHANGE_ADDED ||
            !work_is_cast(instance_work(change->first)))
            continue;
        is_added = is_added ? is_added : memory_array(side->work_count, sizeof *is_added);
        for (const struct instance *instance = change->first; instance; instance = instance->next)
            is_added[instance_work(instance) - side->work] = true;
    }
    return is_added;
}

/* The type appears at the first added cast if that widens. Otherwise it was there before: from the
 * first new kernel that promotes, or else from the start of the new kernels that lead to the cast.
 */
static size_t origin_find(const struct work_order *order, size_t cast)
{
    for (size_t i = 0; i < cast; i++)
        if (is_new(order->items[i]) && order->items[i]->node->kernel->function->promotes)
            return i;
    struct cast dtypes = node_cast(order->items[cast]->node);
    bool widens = dtypes.dst_dtype && wider_dtype(dtypes) == dtypes.dst_dtype;
    size_t origin = cast;
    while (!widens && origin > 0 && is_new(order->items[origin - 1]))
        origin--;
    return origin;
}

static struct widening widening_at(const struct work_order *order, size_t cast)
{
    size_t origin = origin_find(order, cast), end = origin;
    struct cast dtypes = node_cast(order->items[cast]->node);
    const char *wider = wider_dtype(dtypes);
    if (origin == cast && wider && wider != dtypes.dst_dtype)
        return (struct widening){0}; /* A had the wider type too, and B narrows it: autocast */
    while (end > 0 && is_new(order->items[end - 1]))
        end--;
    struct widening widening = {
        .work = order->items[origin],
        .dtype = wider,
        .after = end > 0 ? order->items[end - 1] : NULL,
    };
    for (size_t i = 0; widening.after && i < order->count; i++)
        if (!strcmp(node_operation(order->items[i]->node), node_operation(widening.after->node))) {
            widening.after_count++;
            widening.after_ordinal += i < end;
        }
    return widening;
}

bool widening_find(const struct diff *diff, struct comparison *comparison, struct error *err)
{
    const struct diff_side *side = comparison->sides[SIDE_B];
    bool *is_added = added_casts_mark(diff, comparison);
    struct work_order order = {0};
    bool succeeded = !is_added || order_read(&order, side, err);
    size_t first = 0;
    while (first < order.count && !is_added[order.items[first] - side->work])
        first++;
    if (first < order.count)
        comparison->widening = widening_at(&order, first);
    free(order.items);
    free(is_added);
    return succeeded;
}

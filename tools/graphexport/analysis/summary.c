#include "analysis/summary.h"

#include "model/step/data_loss.h"
#include "model/step/host_time.h"
#include "trace/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A node on its way into a row. */
struct row_member {
    const struct node *node;
    const char *name;
    enum timing timing;
    double gpu_ns, runs;
};

struct rate {
    double amount, ns;
};

static struct selected_part node_part(const struct summary *summary, const struct node *node)
{
    if (!step_has(summary->step, node))
        return (struct selected_part){0, 0};
    return selection_has(summary->selection, node) ? (struct selected_part){1, 1}
                                                   : summary->replays[node->graph->index];
}

/* The time of a replay that was timed as a whole stands for that of its graph's work, so it is
 * selected where that work is. */
static struct selected_part timed_part(const struct summary *summary, const struct node *node)
{
    if (!node->target || !step_has(summary->step, node))
        return node_part(summary, node);
    bool is_selected = summary->has_whole_graph[node->target->index] ||
                       selection_has_replays(summary->selection, node);
    return (struct selected_part){is_selected, is_selected};
}

static void totals_set(struct summary *summary, const struct trace *trace)
{
    summary->span_ns = summary->busy_ns = summary->idle_ns = UNKNOWN;
    for (size_t i = 0; i < trace->device_count; i++) {
        const struct device *device = &trace->devices[i];
        if (device->busy_ns < 0 || !is_known(device->first_start_ns) ||
            device->last_end_ns < device->first_start_ns)
            continue;
        int64_t span_ns = known_add(device->last_end_ns, -device->first_start_ns);
        summary->span_ns = known_add(summary->span_ns, span_ns);
        summary->busy_ns = known_add(summary->busy_ns, device->busy_ns);
        summary->idle_ns =
            known_add(summary->idle_ns, span_ns > device->busy_ns ? span_ns - device->busy_ns : 0);
    }
    for (size_t i = 0; i < trace->graph_count; i++)
        if (known_or(trace->graphs[i].timed_launch_count, 0) < trace->graphs[i].launch_count)
            summary->idle_ns = UNKNOWN;
    if (trace_lost_times(trace))
        summary->idle_ns = UNKNOWN;
    summary->eager_ns = summary->replayed_ns = summary->unknown_timing_ns = UNKNOWN;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        enum timing timing = node_timing(node);
        int64_t *sum_ns = timing == TIMING_EAGER      ? &summary->eager_ns
                          : timing == TIMING_REPLAYED ? &summary->replayed_ns
                                                      : &summary->unknown_timing_ns;
        if (!node_is_scope(node) && !node_is_owner(node))
            *sum_ns = known_add(*sum_ns, node->stats.self_ns);
    }
    summary->summed_ns =
        known_add(known_add(summary->eager_ns, summary->replayed_ns), summary->unknown_timing_ns);
}

static void step_amounts_set(struct summary *summary)
{
    const struct step *step = summary->step;
    summary->step_gpu_ns = NAN;
    double *const counters[NODE_KIND_COUNT] = {
        [NODE_KERNEL] = &summary->step_kernels,
        [NODE_MEMCPY] = &summary->step_copies,
        [NODE_GRAPH_LAUNCH] = &summary->step_replays,
        [NODE_SYNC] = &summary->step_syncs,
    };
    for (size_t i = 0; i < step->trace->node_count; i++) {
        const struct node *node = &step->trace->nodes[i];
        struct selected_part timed = timed_part(summary, node);
        if (timed.runs > 0)
            real_add_to(&summary->step_gpu_ns, timed.time * step_self_ns(step, node));
        struct selected_part part = node_part(summary, node);
        if (part.runs == 0)
            continue;
        summary->step_is_prorated |= part.runs < 1;
        summary->step_has_overflow |= node_is_overflow(node);
        if (!counters[node->kind])
            continue;
        real_add_to(counters[node->kind], part.runs * step_runs(step, node));
        summary->step_has_uncounted |= isnan(step_runs(step, node));
    }
}

static bool is_unsteady(const struct node *launch)
{
    const struct node_stats *stats = &launch->stats;
    return stats->min_ns > 0 && stats->max_ns / 2 >= stats->min_ns &&
           (double)node_mean_ns(launch) >= 1.25 * (double)stats->min_ns;
}

static void replays_survey(struct summary *summary, const struct trace *trace)
{
    for (size_t i = 0; i < trace->graph_count; i++)
        summary->fastest_replay_ns[i] = UNKNOWN;
    for (size_t i = trace->node_count; i-- > 0;) {
        const struct node *node = &trace->nodes[i];
        if (!node->target || !is_known(node->stats.min_ns))
            continue;
        int64_t *fastest_ns = &summary->fastest_replay_ns[node->target->index];
        if (node->stats.min_ns < known_or(*fastest_ns, INT64_MAX))
            *fastest_ns = node->stats.min_ns;
        if (step_has(summary->step, node) && summary_has_graph(summary, node->target) &&
            is_unsteady(node))
            summary->unsteady_launch = node;
    }
}

static void host_time_set(struct summary *summary)
{
    const struct step *step = summary->step;
    struct host_time *times = host_times_create(step);
    summary->step_host_ns = NAN;
    for (size_t i = 0; i < step->scope_count; i++) {
        real_add_to(&summary->step_host_ns, times[step->scopes[i]->index].ns);
        summary->host_has_captures |= times[step->scopes[i]->index].has_captures;
    }
    free(times);
}

/* By node index: whether the time under it is eager or replayed. The caller frees it. */
static enum timing *timings_create(const struct step *step)
{
    enum timing *timings = memory_array(step->trace->node_count, sizeof *timings);
    for (size_t i = step->trace->node_count; i-- > 0;) {
        const struct node *node = &step->trace->nodes[i];
        if (!node_is_scope(node) && !isnan(step_total_ns(step, node)))
            timings[i] = node_timing(node);
        if (node->parent)
            timings[node->parent->index] |= timings[i];
    }
    return timings;
}

/* A scope inside another of the same name is skipped, as the outer one includes its time. */
static bool is_inside_namesake(const struct step *step, const struct node *scope)
{
    for (const struct node *outer = scope->parent; outer; outer = outer->parent)
        if (outer->kind == scope->kind && step_has(step, outer) &&
            strcmp(outer->name, scope->name) == 0)
            return true;
    return false;
}

/* The step's own scope, and those that enclose all of a replayed graph, would only say "100%". */
static bool is_whole_step(const struct step *step, const struct node *scope)
{
    if (scope->graph->id == 0)
        return step->scope_count == 1 && scope == step->scope;
    return strlen(scope->inner_path) <= strlen(scope->graph->path) &&
           scope->stats.total_ns == scope->graph->total_ns;
}

/* The row that the node belongs to; NULL for none. */
static const char *row_name(const struct step *step, const struct node *node,
                            enum breakdown_kind kind)
{
    if (node_is_scope(node)) {
        bool fits = node->kind == NODE_LAYER   ? kind == BY_LAYER
                    : node->kind == NODE_BRICK ? kind == BY_BRICK
                                               : kind == BY_SCOPE && !is_whole_step(step, node);
        if (!fits || is_inside_namesake(step, node))
            return NULL;
        return kind == BY_BRICK ? brick_name(node) : node->name;
    }
    if (kind == BY_CATEGORY)
        return node->category ? node->category : "";
    if (kind == BY_OP)
        return node_operation(node);
    return kind == BY_KERNEL && node->kind != NODE_GRAPH_LAUNCH ? node->name : NULL;
}

static int member_row_compare(const struct row_member *left, const struct row_member *right)
{
    return ORDER_BY(text_compare(left->name, right->name), COMPARE(left->timing, right->timing));
}

static int member_compare(const void *left_item, const void *right_item)
{
    const struct row_member *left = left_item, *right = right_item;
    return ORDER_BY(member_row_compare(left, right), COMPARE(left->node, right->node));
}

static int row_compare(const void *left_item, const void *right_item)
{
    const struct breakdown_row *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->gpu_ns, left->gpu_ns), COMPARE(left->heaviest, right->heaviest));
}

static void rate_add(struct rate *rate, const struct summary *summary,
                     const struct row_member *member, int64_t amount)
{
    if (amount <= 0)
        return;
    rate->amount += (double)amount * step_scale(summary->step, member->node) *
                    node_part(summary, member->node).runs;
    rate->ns += member->gpu_ns;
}

static double rate_per_s(struct rate rate)
{
    return rate.ns > 0 ? rate.amount / rate.ns * 1e9 : NAN;
}

static struct breakdown_row row_make(const struct summary *summary, enum breakdown_kind kind,
                                     const struct row_member *members, size_t count)
{
    const struct row_member *heaviest = members;
    struct breakdown_row row = {.timing = members->timing, .runs = NAN, .node_count = count};
    struct rate elements = {0};
    struct rate bytes = {0};
    for (const struct row_member *member = members; member < members + count; member++) {
        row.gpu_ns += member->gpu_ns;
        real_add_to(&row.runs, member->runs);
        heaviest = member->gpu_ns > heaviest->gpu_ns ? member : heaviest;
        if (kind == BY_CATEGORY || kind == BY_OP)
            continue; /* a rate of their copies would pass for one of the whole row */
        rate_add(&elements, summary, member, member->node->stats.elements);
        rate_add(&bytes, summary, member, member->node->stats.bytes);
    }
    row.heaviest = heaviest->node;
    row.name = *members->name || kind != BY_CATEGORY ? members->name : "(none)";
    row.short_name = kind == BY_KERNEL ? row.heaviest->short_name : row.name;
    row.share = summary->step_gpu_ns > 0 ? row.gpu_ns / summary->step_gpu_ns : NAN;
    row.elements_per_s = rate_per_s(elements);
    row.bytes_per_s = rate_per_s(bytes);
    return row;
}

/* Returns how many it put into `members`, sorted by row. */
static size_t members_list(const struct summary *summary, enum breakdown_kind kind,
                           const enum timing *timings, struct row_member *members)
{
    const struct step *step = summary->step;
    size_t count = 0;
    for (size_t i = 0; i < step->trace->node_count; i++) {
        const struct node *node = &step->trace->nodes[i];
        double gpu_ns = node_is_scope(node) ? step_total_ns(step, node) : step_self_ns(step, node);
        struct selected_part part = timed_part(summary, node);
        const char *name = !isnan(gpu_ns) && part.runs > 0 ? row_name(step, node, kind) : NULL;
        if (name)
            members[count++] = (struct row_member){node, name, timings[i], part.time * gpu_ns,
                                                   part.runs * step_runs(step, node)};
    }
    qsort(members, count, sizeof *members, member_compare);
    bool all_unnamed = kind == BY_CATEGORY && count > 0 && !*members[count - 1].name;
    return all_unnamed ? 0 : count;
}

static void breakdown_fill(struct summary *summary, enum breakdown_kind kind,
                           const struct row_member *members, size_t count)
{
    struct breakdown *breakdown = &summary->by[kind];
    breakdown->rows = memory_array(count, sizeof *breakdown->rows);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && member_row_compare(&members[start], &members[end]) == 0)
            end++;
        breakdown->rows[breakdown->row_count++] =
            row_make(summary, kind, &members[start], end - start);
    }
    qsort(breakdown->rows, breakdown->row_count, sizeof *breakdown->rows, row_compare);
}

struct summary *summary_create(const struct step *step, const struct selection *selection)
{
    struct summary *summary = memory_array(1, sizeof *summary);
    *summary = (struct summary){
        .step = step,
        .selection = selection,
        .replays = selected_replays_create(step, selection),
        .has_whole_graph = selected_whole_graphs_create(step->trace, selection),
        .fastest_replay_ns = memory_array(step->trace->graph_count, sizeof(int64_t)),
    };
    totals_set(summary, step->trace);
    step_amounts_set(summary);
    host_time_set(summary);
    replays_survey(summary, step->trace);

    enum timing *timings = timings_create(step);
    struct row_member *members = memory_array(step->trace->node_count, sizeof *members);
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_COUNT; kind++)
        breakdown_fill(summary, kind, members, members_list(summary, kind, timings, members));
    free(members);
    free(timings);
    return summary;
}

void summary_free(struct summary *summary)
{
    if (!summary)
        return;
    for (size_t i = 0; i < BREAKDOWN_COUNT; i++)
        free(summary->by[i].rows);
    free(summary->replays);
    free(summary->has_whole_graph);
    free(summary->fastest_replay_ns);
    free(summary);
}

bool summary_has_graph(const struct summary *summary, const struct graph *graph)
{
    return graph->id != 0 && (selection_has_graph(summary->selection, graph) ||
                              summary->replays[graph->index].runs > 0);
}

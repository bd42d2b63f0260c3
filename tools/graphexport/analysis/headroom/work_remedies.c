#include "analysis/headroom/work_remedies.h"

#include "base/key_table.h"
#include "model/step/host_timeline.h"
#include "trace/names.h"

#include <stdlib.h>

enum {
    TINY_KERNEL_NS = 5 * 1000,
    MIN_SLOW_NS = 10 * 1000, /* of a small grid, an upload or a gap that is worth a remedy */
    SMALL_GRID_DIVISOR = 4,  /* of the multiprocessors */
};

static const double below_roof_share = 0.5;

struct search {
    const struct forecast *forecast;
    const struct trace *trace;
    struct remedy_list *list;
    struct arena *arena;
    struct key_table places;   /* an entry's count is its remedy's index in the list, from 1 */
    const char **patterns;     /* layer_pattern() of a scope, by node index, once it is needed */
    double shortest_kernel_ns; /* taken for what any kernel costs */
    double hiding_ns;          /* of kernels in a mean step, that no upload runs beside yet */

    const struct timed_work *work; /* the one at hand */
    double busy_ns;
    struct least_time least;
};

static bool has_op(const struct node *node, const char *op)
{
    return text_compare(node->op, op) == 0;
}

double node_blocks(const struct node *node)
{
    const int64_t *grid = node->kernel && !node->kernel->varies ? node->kernel->grid : NULL;
    return grid && grid[0] > 0 && grid[1] > 0 && grid[2] > 0
               ? (double)grid[0] * (double)grid[1] * (double)grid[2]
               : NAN;
}

static double multiprocessors(const struct trace *trace, const struct node *node)
{
    const struct device *device = trace_device(trace, node->device);
    return device && device->multiprocessors > 0 ? (double)device->multiprocessors : NAN;
}

/* cuBLAS and CUTLASS name a tensor core kernel for the elements that it loads at once. From Hopper
 * on, the misaligned ones also lack the newest instructions. */
double alignment_speedup(const struct trace *trace, const struct node *node)
{
    if (!node->kernel || !has_op(node, "Matmul") || !strstr(node->name, "tensorop") ||
        !(glob_matches("*_align[12]", node->name) ||
          glob_matches("*_align[12][!0-9]*", node->name)))
        return 1;
    const struct device *device = trace_device(trace, node->device);
    return device && device->compute_major >= 9 ? 4 : 2;
}

static const char *pattern_of(struct search *search, const struct node *scope)
{
    if (scope && !search->patterns[scope->index])
        search->patterns[scope->index] = layer_pattern(scope, search->arena);
    return scope ? search->patterns[scope->index] : "";
}

/* Counts the work at hand towards the remedy of this kind in `scope`, and returns its change.
 * Those with different variants are kept apart. */
static struct delay_edits *change_of(struct search *search, enum remedy_kind kind,
                                     const struct node *scope, uint64_t variant, double removed_ns)
{
    const struct timed_work *work = search->work;
    const char *pattern = pattern_of(search, scope);
    uint64_t key = hash_text(hash_number(variant, kind), pattern);
    struct key_entry *entry = key_table_entry(&search->places, key);
    struct remedy_list *list = search->list;
    if (entry->count == 0) {
        struct source_line at = search->forecast->profile->lines[work->node->index];
        APPEND(list->items, list->count, list->capacity) =
            (struct remedy){kind, .scope = scope, .work = work->node, .file = at.file,
                            .line = at.file ? at.line : UNKNOWN};
        entry->count = list->count;
    }
    struct remedy *remedy = &list->items[entry->count - 1];
    if (scope && remedy->scope && strcmp(scope->inner_path, remedy->scope->inner_path) != 0)
        remedy->scope_glob = pattern;
    if (node_mean_ns(work->node) > node_mean_ns(remedy->work))
        remedy->work = work->node;
    remedy->count += work->weight;
    remedy->removed_ns += work->weight * removed_ns;
    return &remedy->change;
}

/* A graph that was captured in no scope lies in the scope that replays it. */
static const struct node *scope_of(const struct timed_work *work)
{
    return work->node->parent || !work->launch ? work->node->parent : work->launch->parent;
}

/* Tells one large copy from the small ones beside it. */
static uint64_t variant_of(const struct node *node)
{
    return hash_text((uint64_t)known_round(node_blocks(node)), node->name);
}

/* But not below its least time, where that is known. */
static void work_shorten(struct search *search, enum remedy_kind kind, double ns)
{
    const struct timed_work *work = search->work;
    ns = fmax(ns, search->least.ns);
    delay_edit(
        change_of(search, kind, scope_of(work), variant_of(work->node), search->busy_ns - ns),
        work->run_delay, ns);
}

static bool is_removable(const struct node *node)
{
    if (node->kind == NODE_MEMCPY)
        return node->transfer && text_compare(node->transfer->direction, "DtoD") == 0;
    return node->kernel && (has_op(node, "AsType") || has_op(node, "Copy"));
}

static bool is_fusable(const struct forecast *forecast, const struct timed_work *work)
{
    const struct node *node = work->node;
    return node->kernel && forecast->measured_ns[work->run_delay] < TINY_KERNEL_NS &&
           !has_op(node, "Matmul") && !has_op(node, "Attention") && !has_op(node, "Collective");
}

/* The fused kernel still does the work, so only the fixed cost of a kernel goes. */
static void fusion_inspect(struct search *search)
{
    const struct forecast *forecast = search->forecast;
    const struct timed_work *work = search->work;
    if (work->previous == NO_INDEX || !is_fusable(forecast, work))
        return;
    const struct timed_work *previous = &forecast->work[work->previous];
    bool follows_launch =
        work->stretch == NO_INDEX || (forecast->stretches[work->stretch].is_between_launches &&
                                      !forecast->stretches[work->stretch].is_long);
    if (!is_fusable(forecast, previous) || previous->launch != work->launch || !follows_launch)
        return;
    double fixed_ns = fmin(search->shortest_kernel_ns, search->busy_ns);
    double gap_ns = forecast->measured_ns[work->gap_delay];
    struct delay_edits *change =
        change_of(search, REMEDY_FUSION, node_common_scope(scope_of(previous), scope_of(work)), 0,
                  fixed_ns + fmin(gap_ns, QUEUED_GAP_NS));
    delay_edit(change, work->run_delay, fmax(search->busy_ns - fixed_ns, search->least.ns));
    delay_edit(change, work->gap_delay, fmax(gap_ns - QUEUED_GAP_NS, 0));
    launch_remove(change, forecast, work);
}

/* A collective is small on purpose, and spends its time waiting for other ranks. */
static void grid_inspect(struct search *search)
{
    const struct node *node = search->work->node;
    double part = node_blocks(node) / multiprocessors(search->trace, node);
    if (part * SMALL_GRID_DIVISOR <= 1 && search->busy_ns >= MIN_SLOW_NS &&
        search->work->runs_alone && !has_op(node, "Collective"))
        work_shorten(search, REMEDY_SMALL_GRID, fmax(search->busy_ns * part, TINY_KERNEL_NS));
}

/* A trace holds no addresses, so work is known to be independent only by its graph or its streams.
 * An upload is assumed to be, and can hide behind as much time as kernels take. */
static void overlap_inspect(struct search *search)
{
    const struct timed_work *work = search->work;
    const struct node *node = work->node;
    if (work->occupant != NO_INDEX) {
        const struct timed_work *occupant = &search->forecast->work[work->occupant];
        if (node_blocks(node) + node_blocks(occupant->node) <= multiprocessors(search->trace, node))
            delay_edit(change_of(search, REMEDY_OVERLAP, scope_of(work), 0, search->busy_ns),
                       work->occupant_delay, DELAY_DROPPED);
    }
    if (node->transfer && text_compare(node->transfer->direction, "HtoD") == 0 &&
        work->runs_alone && search->busy_ns >= MIN_SLOW_NS && search->hiding_ns > 0) {
        double hidden_ns = fmin(search->busy_ns, search->hiding_ns / work->weight);
        search->hiding_ns -= work->weight * hidden_ns;
        work_shorten(search, REMEDY_OVERLAP, search->busy_ns - hidden_ns);
    }
}

static void work_inspect(struct search *search)
{
    const struct timed_work *work = search->work;
    const struct node *node = work->node;
    double gap_ns = search->forecast->measured_ns[work->gap_delay];
    if (gap_ns >= MIN_SLOW_NS && work->runs_alone)
        delay_edit(change_of(search, REMEDY_DEPENDENCY, scope_of(work), 0, gap_ns), work->gap_delay,
                   QUEUED_GAP_NS);
    if (is_removable(node)) {
        enum remedy_kind kind = has_op(node, "AsType") ? REMEDY_CAST : REMEDY_COPY;
        work_remove(change_of(search, kind, scope_of(work),
                              kind == REMEDY_COPY ? variant_of(node) : 0, search->busy_ns),
                    search->forecast, work);
        return;
    }
    double speedup = alignment_speedup(search->trace, node);
    if (speedup > 1)
        delay_edit(change_of(search, REMEDY_MISALIGNED_MATMUL, scope_of(work), 0,
                             search->busy_ns - search->busy_ns / speedup),
                   work->run_delay, fmax(search->busy_ns / speedup, search->least.ns));
    if (search->least.roof_share < below_roof_share)
        delay_edit(change_of(search, REMEDY_BELOW_ROOF, search->least.scope, 0,
                             search->busy_ns - search->least.ns),
                   work->run_delay, search->least.ns);
    fusion_inspect(search);
    grid_inspect(search);
    overlap_inspect(search);
}

void work_remedies_add(struct remedy_list *list, const struct forecast *forecast,
                       const struct least_time *least_times, struct arena *arena)
{
    const struct trace *trace = forecast->profile->steps->trace;
    struct search search = {
        forecast,
        trace,
        list,
        arena,
        .patterns = memory_array(trace->node_count, sizeof(char *)),
        .shortest_kernel_ns = INFINITY,
    };
    for (size_t i = 0; i < forecast->work_count; i++) {
        const struct timed_work *work = &forecast->work[i];
        if (work->node->transfer)
            continue;
        search.shortest_kernel_ns = fmin(search.shortest_kernel_ns, work->duration_ns);
        search.hiding_ns += work->weight * forecast->measured_ns[work->run_delay];
    }
    for (size_t i = 0; i < forecast->work_count; i++) {
        search.work = &forecast->work[i];
        search.busy_ns = forecast->measured_ns[search.work->run_delay];
        search.least = least_times[i];
        work_inspect(&search);
    }
    key_table_free(&search.places);
    free(search.patterns);
}

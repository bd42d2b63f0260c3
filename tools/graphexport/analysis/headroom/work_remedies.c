#include "analysis/headroom/work_remedies.h"

#include "base/key_table.h"
#include "model/step/host_timeline.h"
#include "trace/names.h"

#include <stdlib.h>

enum {
    MIN_SLOW_NS = 10 * 1000, /* of a small grid, an upload or a gap that is worth a remedy */
    MAX_PLACES_BYTES = 100,
};

static const double small_grid_share = 0.25; /* of the multiprocessors */

/* The peaks differ by up to 8, but a matmul of unknown shapes may be bound by memory before that.
 */
static const double max_tf32_speedup = 4;

struct search {
    const struct forecast *forecast;
    const struct trace *trace;
    struct remedy_list *list;
    struct arena *arena;
    struct key_table places; /* an entry's count is its remedy's index in the list, from 1 */
    const char **patterns;   /* layer_pattern() of a scope, by node index, once it is needed */
    double fixed_ns;         /* what any kernel takes to start and end: the shortest one's time */
    double *fused_ns;        /* by work: the time of one kernel for it and those fused before it */
    double hiding_ns;        /* of kernels in a mean step, that no upload runs beside yet */

    const struct timed_work *work; /* the one at hand */
    double busy_ns;
    struct least_time least;
};

/* cuBLAS and CUTLASS name a tensor core kernel for the elements that it loads at once. From Hopper
 * on, the misaligned ones also lack the newest instructions. */
double alignment_speedup(const struct trace *trace, const struct node *node)
{
    if (!node->kernel || !node_multiplies_matrices(node) || !strstr(node->name, "tensorop") ||
        !(glob_matches("*_align[12]", node->name) ||
          glob_matches("*_align[12][!0-9]*", node->name)))
        return 1;
    const struct device *device = trace_device(trace, node->device);
    return device && device->compute_major >= 9 ? 4 : 2;
}

/* As cuBLAS, cuDNN and CUTLASS name their float32 kernels for the CUDA cores. Some keep such a name
 * for operands of another dtype, which they then add to it. */
static bool is_float32_simt(const struct node *node)
{
    static const char *const others[] = {"half", "fp16", "bfloat16", "double",
                                         "int8", "tf32", "wmma"};
    const char *name = node->name;
    for (size_t i = 0; i < ARRAY_COUNT(others); i++)
        if (strstr(name, others[i]))
            return false;
    return strstr(name, "sgemm") || strstr(name, "scudnn") ||
           glob_matches("*_simt_s[a-z]*", name) || glob_matches("*_f32f32_f32f32_*_ffma*", name);
}

double tf32_speedup(const struct trace *trace, const struct node *node)
{
    if (!node->kernel || !node_multiplies_matrices(node) || !is_float32_simt(node))
        return 1;
    const struct device *device = trace_device(trace, node->device);
    double ratio = peak_flops_per_s(trace, device, PRECISION_TF32) /
                   peak_flops_per_s(trace, device, PRECISION_FLOAT32);
    return ratio > 1 ? fmin(ratio, max_tf32_speedup) : 1;
}

static const char *pattern_of(struct search *search, const struct node *scope)
{
    if (scope && !search->patterns[scope->index])
        search->patterns[scope->index] = layer_pattern(scope, search->arena);
    return scope ? search->patterns[scope->index] : "";
}

/* One size misaligns a module's matmuls both forward and backward, and one setting allows TF32. */
static const char *place_of(struct search *search, enum remedy_kind kind, const struct node *scope)
{
    if (kind == REMEDY_MISALIGNED_MATMUL && scope)
        return brick_name(scope);
    return kind == REMEDY_TENSOR_CORES ? "" : pattern_of(search, scope);
}

/* Counts the work at hand towards the remedy of this kind in `scope`, and returns its change.
 * Those with different variants are kept apart. */
static struct delay_edits *change_of(struct search *search, enum remedy_kind kind,
                                     const struct node *scope, uint64_t variant, double removed_ns)
{
    const struct timed_work *work = search->work;
    uint64_t key = hash_text(hash_number(variant, kind), place_of(search, kind, scope));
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
    const char *pattern = pattern_of(search, scope);
    if (scope && remedy->scope && strcmp(scope->inner_path, remedy->scope->inner_path) != 0 &&
        strcmp(pattern, pattern_of(search, remedy->scope)) == 0)
        remedy->scope_glob = pattern;
    if (kind == REMEDY_TENSOR_CORES && strcmp(pattern, pattern_of(search, remedy->scope)) != 0) {
        remedy->scope = node_common_scope(remedy->scope, scope);
        remedy->scope_glob = remedy->scope_glob ? pattern_of(search, remedy->scope) : NULL;
    }
    if (node_mean_ns(work->node) > node_mean_ns(remedy->work))
        remedy->work = work->node;
    remedy->count += work->weight;
    remedy->removed_ns += work->weight * removed_ns;
    remedy->busy_ns += work->weight * search->busy_ns;
    real_add_to(&remedy->least_ns, work->weight * search->least.ns);
    remedy->sources |= search->least.sources;
    remedy->is_inferred |=
        isnan(kind == REMEDY_TENSOR_CORES ? search->least.tf32_ns : search->least.ns);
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

/* Does nothing unless `ns` is shorter. */
static void work_shorten(struct search *search, enum remedy_kind kind, const struct node *scope,
                         uint64_t variant, double ns)
{
    if (ns < search->busy_ns)
        delay_edit(change_of(search, kind, scope, variant, search->busy_ns - ns),
                   search->work->run_delay, ns);
}

static bool is_removable(const struct node *node)
{
    if (node->kind == NODE_MEMCPY)
        return node->transfer && text_compare(node->transfer->direction, "DtoD") == 0;
    return node->kernel && (node_has_op(node, "AsType") || node_has_op(node, "Copy"));
}

static bool is_tiny(const struct forecast *forecast, const struct timed_work *work)
{
    const struct node *node = work->node;
    return node->kernel && forecast->measured_ns[work->run_delay] < SHORT_KERNEL_NS &&
           !node_multiplies_matrices(node) && !node_is_collective(node);
}

/* A trace holds no addresses. Of two different passes over as many elements in one scope, the
 * second is assumed to read what the first wrote. */
static bool are_chained_passes(const struct node *first, const struct node *second)
{
    return node_has_op(first, "Elementwise") && node_has_op(second, "Elementwise") &&
           first->parent == second->parent && node_blocks(first) == node_blocks(second) &&
           first->kernel->function != second->kernel->function;
}

/* One kernel for a run takes as long as the run's longest, as that already starts, reads, writes
 * and ends. Tiny kernels may each have data of their own, so they lose only their fixed cost. */
static bool fusion_inspect(struct search *search)
{
    const struct forecast *forecast = search->forecast;
    const struct timed_work *work = search->work;
    if (work->previous == NO_INDEX)
        return false;
    const struct timed_work *previous = &forecast->work[work->previous];
    bool follows_launch =
        work->stretch == NO_INDEX || (forecast->stretches[work->stretch].is_between_launches &&
                                      !forecast->stretches[work->stretch].is_long);
    bool is_chained = are_chained_passes(previous->node, work->node);
    if (previous->launch != work->launch || !follows_launch ||
        !(is_chained || (is_tiny(forecast, previous) && is_tiny(forecast, work))))
        return false;
    double longest_ns =
        fmax(search->fused_ns[work->previous], forecast->measured_ns[previous->run_delay]);
    search->fused_ns[work - forecast->work] = longest_ns;
    double saved_ns = fmin(is_chained ? longest_ns : search->fixed_ns, search->busy_ns);
    double gap_ns = forecast->measured_ns[work->gap_delay];
    struct delay_edits *change =
        change_of(search, REMEDY_FUSION, node_common_scope(scope_of(previous), scope_of(work)), 0,
                  saved_ns + fmin(gap_ns, QUEUED_GAP_NS));
    delay_edit(change, work->run_delay, search->busy_ns - saved_ns);
    delay_edit(change, work->gap_delay, fmax(gap_ns - QUEUED_GAP_NS, 0));
    launch_remove(change, forecast, work);
    return true;
}

/* The time of the work at hand on tensor cores; NAN if they are not its remedy. Where no shapes
 * give its FLOPs, its name must do. */
static double tensor_cores_ns(const struct search *search)
{
    const struct node *node = search->work->node;
    const struct least_time *least = &search->least;
    if (!isnan(least->tf32_ns))
        return least->tf32_ns < fmin(FAR_FROM_ROOF * search->busy_ns, least->ns) &&
                       is_float32_simt(node)
                   ? least->tf32_ns + search->fixed_ns
                   : NAN;
    double speedup = tf32_speedup(search->trace, node);
    return speedup > 1 && !least->scope
               ? fmax(fmax(search->busy_ns / speedup, least->floor_ns), SHORT_KERNEL_NS)
               : NAN;
}

/* A slow kernel gets one remedy: for the first cause that shows, or else for being far from its
 * roof. A collective is small on purpose, and spends its time waiting for other ranks. */
static void speed_inspect(struct search *search)
{
    const struct timed_work *work = search->work;
    const struct node *node = work->node, *scope = scope_of(work);
    const struct least_time *least = &search->least;
    double tuned_ns = least->tuned_ns + (least->scope ? 0 : search->fixed_ns);
    double speedup = alignment_speedup(search->trace, node);
    double tf32_ns = tensor_cores_ns(search);
    double grid_share = node_grid_share(search->trace, node);
    if (grid_share <= small_grid_share && search->busy_ns >= MIN_SLOW_NS && work->runs_alone &&
        !node_is_collective(node))
        work_shorten(search, REMEDY_SMALL_GRID, scope, variant_of(node),
                     fmax(fmax(search->busy_ns * grid_share, tuned_ns), SHORT_KERNEL_NS));
    else if (speedup > 1)
        work_shorten(search, REMEDY_MISALIGNED_MATMUL, scope, 0,
                     isnan(tuned_ns) ? search->busy_ns / speedup : tuned_ns);
    else if (!isnan(tf32_ns))
        work_shorten(search, REMEDY_TENSOR_CORES, scope, 0, tf32_ns);
    else if (least->ns < FAR_FROM_ROOF * search->busy_ns && least->scope)
        work_shorten(search, REMEDY_BELOW_ROOF, least->scope, 0, tuned_ns);
    else if (least->ns < FAR_FROM_ROOF * search->busy_ns && !is_tiny(search->forecast, work) &&
             (work->runs_alone || !least->is_estimated))
        work_shorten(search, REMEDY_BELOW_ROOF, scope, variant_of(node), tuned_ns);
}

/* A trace holds no addresses, so work is known to be independent only by its graph or its streams.
 * An upload is assumed to be, and can hide behind as much time as kernels take. */
static void overlap_inspect(struct search *search)
{
    const struct timed_work *work = search->work;
    const struct node *node = work->node;
    if (work->occupant != NO_INDEX) {
        const struct timed_work *occupant = &search->forecast->work[work->occupant];
        if (node_grid_share(search->trace, node) + node_grid_share(search->trace, occupant->node) <=
            1)
            delay_edit(change_of(search, REMEDY_OVERLAP, scope_of(work), 0, search->busy_ns),
                       work->occupant_delay, DELAY_DROPPED);
    }
    if (node->transfer && text_compare(node->transfer->direction, "HtoD") == 0 &&
        work->runs_alone && search->busy_ns >= MIN_SLOW_NS && search->hiding_ns > 0) {
        double hidden_ns = fmin(search->busy_ns, search->hiding_ns / work->weight);
        search->hiding_ns -= work->weight * hidden_ns;
        work_shorten(search, REMEDY_OVERLAP, scope_of(work), variant_of(node),
                     search->busy_ns - hidden_ns);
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
        enum remedy_kind kind = node_has_op(node, "AsType") ? REMEDY_CAST : REMEDY_COPY;
        work_remove(change_of(search, kind, scope_of(work),
                              kind == REMEDY_COPY ? variant_of(node) : 0, search->busy_ns),
                    search->forecast, work);
        return;
    }
    if (!fusion_inspect(search))
        speed_inspect(search);
    overlap_inspect(search);
}

/* Adds `other`, which lies beside it, to `remedy`, which then lies in the scope around both. */
static void remedy_absorb(struct search *search, struct remedy *remedy, struct remedy *other)
{
    if (!remedy->places) {
        remedy->places = brick_name(remedy->scope);
        remedy->scope = remedy->scope->parent;
    }
    if (remedy->scope_glob || other->scope_glob || remedy->scope != other->scope->parent)
        remedy->scope_glob = pattern_of(search, remedy->scope);
    if (strlen(remedy->places) < MAX_PLACES_BYTES) {
        remedy->places =
            arena_format(search->arena, "%s, %s", remedy->places, brick_name(other->scope));
        if (strlen(remedy->places) >= MAX_PLACES_BYTES)
            remedy->places = arena_format(search->arena, "%s and any more", remedy->places);
    }
    for (size_t i = 0; i < other->change.count; i++)
        delay_edit(&remedy->change, other->change.edits[i].delay, other->change.edits[i].ns);
    free(other->change.edits);
    remedy->count += other->count;
    remedy->removed_ns += other->removed_ns;
    remedy->busy_ns += other->busy_ns;
    remedy->least_ns += other->least_ns;
    remedy->sources |= other->sources;
    remedy->is_inferred |= other->is_inferred;
}

/* A remedy for the same kernel, as often, in scopes side by side is one change to the
 * program: a cast in each projection, say. */
static void siblings_merge(struct search *search, size_t first)
{
    struct remedy_list *list = search->list;
    struct key_table habits = {0}; /* an entry's item is the remedy that the others join */
    size_t kept = first;
    for (size_t i = first; i < list->count; i++) {
        struct remedy *remedy = &list->items[kept];
        *remedy = list->items[i];
        const struct node *outer = remedy->scope ? remedy->scope->parent : NULL;
        struct key_entry *habit = NULL;
        if (outer && outer->layer == remedy->scope->layer) {
            uint64_t key = hash_number((uint64_t)known_round(remedy->count), remedy->kind);
            key = hash_text(hash_text(key, remedy->work->name), pattern_of(search, outer));
            habit = key_table_entry(&habits, key);
        }
        struct remedy *earlier = habit ? (struct remedy *)habit->item : NULL;
        if (earlier && earlier->scope != remedy->scope) {
            remedy_absorb(search, earlier, remedy);
            continue;
        }
        if (habit)
            habit->item = remedy;
        kept++;
    }
    list->count = kept;
    key_table_free(&habits);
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
        .fixed_ns = SHORT_KERNEL_NS,
        .fused_ns = memory_array(forecast->work_count, sizeof(double)),
    };
    size_t first = list->count;
    for (size_t i = 0; i < forecast->work_count; i++) {
        const struct timed_work *work = &forecast->work[i];
        if (work->node->transfer)
            continue;
        search.fixed_ns = fmin(search.fixed_ns, work->duration_ns);
        search.hiding_ns += work->weight * forecast->measured_ns[work->run_delay];
    }
    for (size_t i = 0; i < forecast->work_count; i++) {
        search.work = &forecast->work[i];
        search.busy_ns = forecast->measured_ns[search.work->run_delay];
        search.least = least_times[i];
        work_inspect(&search);
    }
    siblings_merge(&search, first);
    key_table_free(&search.places);
    free(search.fused_ns);
    free(search.patterns);
}

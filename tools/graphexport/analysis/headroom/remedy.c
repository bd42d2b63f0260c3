#include "analysis/headroom/remedy.h"

#include "model/step/host_timeline.h"
#include "model/step/idle_sums.h"
#include "model/step/profile.h"

enum {
    MIN_CAPTURED_LAUNCHES = 4
};

static const struct {
    const char *code, *advice;
} texts[REMEDY_KIND_COUNT] = {
    [REMEDY_DATA_LOADER] = {"data_loader",
                            "load batches ahead of the step: use more workers, pin_memory=True and "
                            "a larger prefetch_factor, or prepare the data once"},
    [REMEDY_CUDA_GRAPH] = {"cuda_graph", "capture the step in a CUDA graph, fuse small kernels, or "
                                         "give each launch more work with a larger batch"},
    [REMEDY_HOST] = {"host", "do that work while the GPU runs, or on another thread; record "
                             "--stacks, or add ranges, to see what it is"},
    [REMEDY_GRAPH_BUILD] = {"graph_build", "build once and replay; pass what changes through "
                                           "device memory, and pad shapes to a few sizes"},
    [REMEDY_ALLOC] = {"alloc", "allocate once and reuse the memory, or take it from a pool"},
    [REMEDY_COMPILE] = {"compile", "compile during warm-up, and pad shapes to a few sizes"},
    [REMEDY_LAUNCH] =
        {"launch",
         "launch ahead, while the GPU is still busy: start a step before waiting for the last one"},
    [REMEDY_SYNC] = {"sync",
                     "read results after the step's last launch, and order streams with events"},
    [REMEDY_STEP_SYNC] = {"step_sync",
                          "let the host run ahead: read results a step later or only now and then, "
                          "and keep what the next step needs on the GPU"},
    [REMEDY_DEPENDENCY] = {"dependency",
                           "this work was launched, but started late: look for a host function, "
                           "an event or another process that it waits for"},
    [REMEDY_FUSION] = {"fusion", "make one kernel of each chain: call a fused operator, such as a "
                                 "built-in GELU or norm, or use a compiler such as torch.compile"},
    [REMEDY_CAST] = {"cast", "keep one dtype in this scope: cast weights once at load time, and "
                             "look for float32 constants"},
    [REMEDY_COPY] = {"copy", "write the data where it is needed, in the layout that is needed, or "
                             "take a view of it"},
    [REMEDY_MISALIGNED_MATMUL] = {"misaligned_matmul",
                                  "pad the matrices' sizes, such as a vocabulary, to a multiple of "
                                  "64, and keep their addresses aligned to 16 bytes"},
    [REMEDY_TENSOR_CORES] = {"tensor_cores",
                             "allow TF32, as torch.set_float32_matmul_precision('high') does, "
                             "or use a 16-bit dtype; both round more coarsely"},
    [REMEDY_SMALL_GRID] = {"small_grid",
                           "split the work over more blocks, use a larger batch, or run "
                           "independent kernels on streams of their own"},
    [REMEDY_OVERLAP] = {"overlap", "run it on a stream of its own, beside other work; upload from "
                                   "pinned memory, a step ahead"},
    [REMEDY_BELOW_ROOF] = {"below_roof",
                           "try another backend or memory layout, merge small matmuls, or tune the "
                           "kernel: record --pc-sampling shows the lines at which it stalls"},
};

const char *remedy_code(enum remedy_kind kind)
{
    return texts[kind].code;
}

const char *remedy_advice(enum remedy_kind kind)
{
    return texts[kind].advice;
}

void launch_remove(struct delay_edits *change, const struct forecast *forecast,
                   const struct timed_work *work)
{
    if (work->stretch == NO_INDEX)
        return;
    const struct host_stretch *stretch = &forecast->stretches[work->stretch];
    double kept = stretch->ns > forecast->launch_ns ? 1 - forecast->launch_ns / stretch->ns : 0;
    for (size_t i = stretch->first_part; i < stretch->first_part + stretch->part_count; i++)
        if (forecast->parts[i].time.cause != IDLE_TRACER)
            delay_edit(change, forecast->parts[i].delay, kept * forecast->parts[i].time.ns);
}

void work_remove(struct delay_edits *change, const struct forecast *forecast,
                 const struct timed_work *work)
{
    delay_edit(change, work->run_delay, 0);
    delay_edit(change, work->gap_delay,
               fmax(forecast->measured_ns[work->gap_delay] - QUEUED_GAP_NS, 0));
    launch_remove(change, forecast, work);
}

void wait_remove(struct delay_edits *change, const struct host_wait *wait)
{
    delay_edit(change, wait->call_delay, 0);
    delay_edit(change, wait->wait_delay, DELAY_DROPPED);
}

/* REMEDY_KIND_COUNT if none removes it. A graph replaces all that the host does between launches
 * that follow each other closely. */
static enum remedy_kind part_remedy(const struct forecast *forecast, const struct host_part *part)
{
    const struct host_stretch *stretch = &forecast->stretches[part->stretch];
    bool is_captured = stretch->is_between_launches && !stretch->is_long &&
                       forecast->launches >= MIN_CAPTURED_LAUNCHES;
    switch (part->time.cause) {
    case IDLE_DATA_LOADER:
        return REMEDY_DATA_LOADER;
    case IDLE_GRAPH_BUILD:
        return REMEDY_GRAPH_BUILD;
    case IDLE_ALLOC:
        return REMEDY_ALLOC;
    case IDLE_COMPILE:
        return REMEDY_COMPILE;
    case IDLE_HOST:
        if (stretch->feeds_input)
            return REMEDY_DATA_LOADER;
        return is_captured ? REMEDY_CUDA_GRAPH : REMEDY_HOST;
    case IDLE_LAUNCH:
        return is_captured ? REMEDY_CUDA_GRAPH : REMEDY_LAUNCH;
    default:
        return REMEDY_KIND_COUNT;
    }
}

static void parts_remove(struct remedy *remedy, struct idle_sums *places,
                         const struct forecast *forecast, const struct selection *selection)
{
    size_t counted = NO_INDEX;
    bool is_marked = false;
    for (size_t i = 0; i < forecast->part_count; i++) {
        const struct host_part *part = &forecast->parts[i];
        const struct host_stretch *stretch = &forecast->stretches[part->stretch];
        if (part_remedy(forecast, part) != remedy->kind ||
            !selection_has_place(selection, part->time.scope))
            continue;
        delay_edit(&remedy->change, part->delay, 0);
        struct idle_time time = part->time;
        time.ns *= stretch->weight;
        idle_sums_add(places, 0, time);
        remedy->removed_ns += time.ns;
        remedy->count += stretch->is_long && counted != part->stretch ? stretch->weight : 0;
        counted = part->stretch;
        is_marked |= time.cause == IDLE_DATA_LOADER;
    }
    remedy->is_inferred = remedy->kind == REMEDY_DATA_LOADER && !is_marked;
}

static void latencies_remove(struct remedy *remedy, struct idle_sums *places,
                             const struct forecast *forecast, const struct selection *selection)
{
    for (size_t i = 0; i < forecast->work_count; i++) {
        const struct timed_work *work = &forecast->work[i];
        const struct node *node = work->launch ? work->launch : work->node;
        if (work->latency_delay == NO_INDEX || !selection_has_place(selection, node->parent))
            continue;
        delay_edit(&remedy->change, work->latency_delay, 0);
        struct source_line at = forecast->profile->lines[node->index];
        double ns =
            work->awaited_launch ? work->weight * forecast->measured_ns[work->latency_delay] : 0;
        idle_sums_add(places, 0,
                      (struct idle_time){IDLE_LAUNCH, ns, node->parent, at.file, at.line});
        remedy->removed_ns += ns;
    }
}

static void syncs_remove(struct remedy *remedy, struct idle_sums *places,
                         const struct forecast *forecast, const struct selection *selection)
{
    for (size_t i = 0; i < forecast->wait_count; i++) {
        const struct host_wait *wait = &forecast->waits[i];
        bool fits = remedy->kind == REMEDY_SYNC
                        ? wait->is_midway
                        : wait->node && !wait->is_midway &&
                              step_source_is_loop(forecast->profile->kind->source);
        if (!fits || !selection_has_place(selection, wait->node->parent))
            continue;
        wait_remove(&remedy->change, wait);
        struct source_line at = forecast->profile->lines[wait->node->index];
        double ns = wait->weight * fmax(wait->duration_ns, 1);
        idle_sums_add(places, 0,
                      (struct idle_time){IDLE_SYNC, ns, wait->node->parent, at.file, at.line});
        remedy->removed_ns += ns;
        remedy->count += wait->weight;
    }
}

/* A graph belongs in the innermost scope that holds all of the step's launches. */
static void launches_place(struct remedy *remedy, const struct step_profile *profile,
                           const struct selection *selection)
{
    remedy->count = 0;
    for (const struct call *call = profile->calls; call < profile->calls + profile->call_count;
         call++) {
        const struct node *node = call->node;
        if (call->launch || !(node->kind == NODE_GRAPH_LAUNCH || node_is_gpu_work(node)) ||
            !(call->runs > 0) || (selection && !call_is_selected(call, selection)))
            continue;
        remedy->scope =
            remedy->count > 0 ? node_common_scope(remedy->scope, node->parent) : node->parent;
        remedy->count += call->runs;
    }
}

struct remedy host_remedy_make(const struct forecast *forecast, enum remedy_kind kind,
                               const struct selection *selection)
{
    struct remedy remedy = {kind, .line = UNKNOWN};
    struct idle_sums places = {0};
    (kind >= REMEDY_SYNC ? syncs_remove : parts_remove)(&remedy, &places, forecast, selection);
    if (kind == REMEDY_LAUNCH)
        latencies_remove(&remedy, &places, forecast, selection);
    if (kind == REMEDY_CUDA_GRAPH) {
        launches_place(&remedy, forecast->profile, selection);
    } else if (remedy.removed_ns >= 1) {
        struct arena arena = {0};
        size_t count;
        struct idle_time largest = *idle_sums_list(&places, 0, remedy.removed_ns, &count, &arena);
        remedy.scope = largest.scope;
        remedy.file = largest.file;
        remedy.line = largest.file ? largest.line : UNKNOWN;
        arena_free(&arena);
    }
    idle_sums_free(&places);
    return remedy;
}

#include "model/step/diff_input.h"

#include "base/hash.h"
#include "trace/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_WARM_UP_RUNS = 3
};

static bool is_compared(const struct node *node)
{
    return !node_is_scope(node) && node->kind != NODE_GRAPH_LAUNCH && node->kind != NODE_FUNCTION;
}

static const struct node *repeated_scope_find(const struct graph *graph)
{
    const struct node *scope = NULL;
    for (size_t i = 0; i < graph->node_count && !scope; i++)
        if (node_is_scope(graph->nodes[i]) &&
            graph->nodes[i]->stats.count / 2 >= graph->launch_count)
            scope = graph->nodes[i];
    for (size_t i = 0; i < graph->node_count && scope; i++)
        if (node_is_gpu_work(graph->nodes[i]) && !node_is_within(graph->nodes[i], scope))
            scope = NULL;
    return scope;
}

static void unit_choose(struct diff_input *side)
{
    const struct graph *graph = side->step->graph;
    side->repeated_scope = graph && graph->launch_count > 0 ? repeated_scope_find(graph) : NULL;
    if (!side->repeated_scope) {
        side->repeats = 1;
        side->description = memory_text(side->step->description);
        return;
    }
    side->repeats = side->repeated_scope->stats.count / graph->launch_count;
    side->description =
        memory_format("one run of '%s', which graph %" PRId64 " holds %" PRId64 " times",
                      side->repeated_scope->inner_path, graph->id, side->repeats);
}

/* What the step's graphs have in common with the eager work around them. */
struct replays {
    const struct node **launchers; /* by graph index: the first node of the step to launch it */
    double per_step;
    bool any_regular; /* some node runs in most steps */
};

static struct replays replays_survey(const struct step *step)
{
    const struct trace *trace = step->trace;
    struct replays replays = {.launchers = memory_array(trace->graph_count, sizeof(struct node *))};
    for (size_t i = trace->node_count; i-- > 0;) {
        const struct node *node = &trace->nodes[i];
        if (node->target && step_has(step, node)) {
            replays.launchers[node->target->index] = node;
            replays.per_step += step_runs(step, node);
        }
        replays.any_regular |= node_is_gpu_work(node) && step_runs(step, node) > 0.5;
    }
    return replays;
}

/* Whether the scope is left out of the path by which work is matched. The step's own scopes are,
 * because two runs may name them differently, and because a graph is captured under other scopes
 * than it is replayed in. */
static bool is_above_path(const struct diff_input *side, const struct node *scope)
{
    const struct step *step = side->step;
    if (step->kind == STEP_NONE)
        return false;
    if (scope->graph->id == 0)
        return !step_has(step, scope) || (step->scope_count == 1 && scope == step->scope);
    if (side->repeated_scope)
        return node_is_within(side->repeated_scope, scope);
    return path_is_within(scope->graph->path, scope->inner_path);
}

/* By node index, the hash of the path below the step; a scope's includes its own name. */
static uint64_t *path_hashes_create(const struct diff_input *side, const struct replays *replays)
{
    const struct trace *trace = side->trace;
    uint64_t *path_hashes = memory_array(trace->node_count, sizeof *path_hashes);
    for (size_t g = 0; g < trace->graph_count; g++) {
        const struct graph *graph = &trace->graphs[g];
        const struct node *launcher = side->step->scope ? replays->launchers[g] : NULL;
        uint64_t top = launcher ? path_hashes[launcher->index] : 0;
        for (size_t i = 0; i < graph->node_count; i++) {
            const struct node *node = graph->nodes[i];
            uint64_t outer = node->parent ? path_hashes[node->parent->index] : top;
            bool counts = node_is_scope(node) && !is_above_path(side, node);
            path_hashes[node->index] = counts ? hash_text(outer, node->name) : outer;
        }
    }
    return path_hashes;
}

static uint64_t shape_hash(const struct node *node)
{
    uint64_t hash = 0;
    if (node->kernel) {
        const struct kernel *kernel = node->kernel;
        for (int axis = 0; axis < 3; axis++) {
            hash = hash_number(hash, (uint64_t)kernel->grid[axis]);
            hash = hash_number(hash, (uint64_t)kernel->block[axis]);
            hash =
                hash_number(hash, kernel->cluster[axis] > 1 ? (uint64_t)kernel->cluster[axis] : 1);
        }
        hash = hash_number(hash, (uint64_t)known_or(kernel->dynamic_shared_bytes, 0));
    } else if (node->transfer) {
        hash = hash_number(hash, (uint64_t)node->transfer->size_bytes);
    }
    return hash;
}

/* Work is warm-up if it occurs in at most half of the steps, and either ran only a few times or was
 * later replaced by replays. A CUDA graph is warm-up only as a whole, so that a branch that is
 * seldom taken does not count as such. */
static bool is_warm_up(const struct step *step, const struct node *node,
                       const struct replays *replays)
{
    bool is_eager = node->graph->id == 0;
    int64_t count = is_eager ? node->stats.count : node->graph->launch_count;
    return count > 0 && (double)count * step_scale(step, node) <= 0.5 &&
           ((replays->any_regular && count <= MAX_WARM_UP_RUNS) ||
            (is_eager && replays->per_step >= 0.5 && replays->per_step < 1));
}

static void work_add(struct diff_input *side, const struct node *node, double runs,
                     uint64_t path_hash)
{
    bool regular = runs > 0.5 && fabs(runs - round(runs)) <= 0.25;
    struct work *work = &side->work[side->work_count++];
    *work = (struct work){
        .node = node,
        .runs = (regular ? round(runs) : runs) / (double)side->repeats,
        .regular = regular,
        .runs_assumed = node->owner && node->stats.count <= 0,
        .path_hash = path_hash,
        .identity = hash_text(node->kind, node->name),
        .shape = shape_hash(node),
    };
    work->unpaired_runs = work->runs;
    side->by_node[node->index] = work;
    if (node_is_gpu_work(node) || node->graph->id != 0 ||
        (node_is_overflow(node) && node->stats.total_ns > 0))
        side->timing |= node_timing(node);
}

static void work_list(struct diff_input *side)
{
    const struct trace *trace = side->trace;
    struct replays replays = replays_survey(side->step);
    uint64_t *path_hashes = path_hashes_create(side, &replays);
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (!is_compared(node) || !step_has(side->step, node))
            continue;
        double runs = step_runs(side->step, node);
        /* Inside a conditional, runs may be unknown or none, but the node is still there. */
        if (node->owner && !(runs > 0))
            runs = step_scale(side->step, node) * (double)node->graph->launch_count;
        if (!(runs > 0) && side->step->kind == STEP_REPLAY && node->graph->id != 0)
            runs = 1; /* of a graph that was asked for, though it was never replayed */
        if (!(runs > 0))
            continue;
        if (is_warm_up(side->step, node, &replays))
            side->warm_up_runs = known_add(side->warm_up_runs, node->stats.count);
        else
            work_add(side, node, runs, path_hashes[i]);
    }
    free(path_hashes);
    free(replays.launchers);
}

bool diff_input_load(struct diff_input *side, struct step *step, struct error *err)
{
    const struct trace *trace = step->trace;
    *side = (struct diff_input){
        .trace = trace,
        .step = step,
        .work = memory_array(trace->node_count, sizeof(struct work)),
        .by_node = memory_array(trace->node_count, sizeof(struct work *)),
    };
    unit_choose(side);
    work_list(side);
    return diff_input_time(side, err);
}

void diff_input_free(struct diff_input *side)
{
    step_free(side->step);
    free(side->description);
    free(side->work);
    free(side->by_node);
}

bool work_is_uncounted(const struct work *work)
{
    return work->runs_assumed && node_is_gpu_work(work->node) && !is_known(work->node->stats.count);
}

double work_bytes(const struct work *work)
{
    const struct node *node = work->node;
    if (!node->transfer)
        return NAN;
    if (node->transfer->varies && is_known(node->stats.bytes) && node->stats.count > 0)
        return (double)node->stats.bytes / (double)node->stats.count;
    return known_real(node->transfer->size_bytes);
}

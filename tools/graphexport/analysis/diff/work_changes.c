/* Changes in how the runs were launched, work that has no match, and differences between matched
 * work. */
#include "analysis/diff/stages.h"
#include "base/units.h"
#include "trace/names.h"

#include <math.h>
#include <string.h>

static const char *const side_letters[] = {"A", "B"};

static void mode_change_add(struct diff *diff, const char *scope, const char *text,
                            const char *detail)
{
    struct change *change = change_add(diff, CHANGE_MODE, (struct instance){0}, detail);
    change->text = text;
    change->scope = change->pattern = scope;
}

static const struct graph *graph_find(const struct trace *trace, bool failed)
{
    for (size_t i = 0; i < trace->graph_count; i++)
        if (failed ? trace->graphs[i].failed : trace->graphs[i].launch_count > 0)
            return &trace->graphs[i];
    return NULL;
}

/* Whether the run is known to have had no such graph. */
static bool lacks_graph(const struct trace *trace, bool failed)
{
    return !graph_find(trace, failed) && trace->complete &&
           !trace_diagnostic(trace, "nodes_folded") && !trace_diagnostic(trace, "graph_unknown");
}

static bool are_opposites(const struct diff *diff)
{
    enum timing before = diff->sides[SIDE_A].timing;
    enum timing after = diff->sides[SIDE_B].timing;
    return before != TIMING_NONE && after != TIMING_NONE && (before & after) == 0;
}

/* Captures and replays count wherever they are, since a fallback may change what the step is. */
void modes_compare(struct diff *diff)
{
    if (are_opposites(diff))
        mode_change_add(diff, "",
                        arena_format(&diff->arena, "the step is %s in A, but %s in B",
                                     timing_name(diff->sides[SIDE_A].timing),
                                     timing_name(diff->sides[SIDE_B].timing)),
                        "");
    for (int i = 0; i < SIDE_COUNT; i++) {
        const struct diff_input *side = &diff->sides[i];
        const struct trace *other = diff->sides[SIDE_COUNT - 1 - i].trace;
        const struct graph *failed = graph_find(side->trace, true);
        if (failed && lacks_graph(other, true))
            mode_change_add(
                diff, failed->error_path ? failed->error_path : failed->path,
                arena_format(&diff->arena, "only %s has a failed capture", side_letters[i]),
                failed->error ? failed->error : "");
        const struct graph *replayed = graph_find(side->trace, false);
        if (replayed && lacks_graph(other, false) && !(side->timing & TIMING_REPLAYED))
            mode_change_add(diff, "",
                            arena_format(&diff->arena,
                                         "only %s replays a CUDA graph, outside the step",
                                         side_letters[i]),
                            graph_title(replayed).text);
    }
}

struct strbuf work_label(const struct work *work)
{
    const struct node *node = work->node;
    const struct function *function = node->kernel ? node->kernel->function : NULL;
    struct strbuf label = {""};
    if (function && (function->src_dtype || function->dst_dtype))
        strbuf_join(&label, "%.40s → %.40s", function->src_dtype ? function->src_dtype : "?",
                    function->dst_dtype ? function->dst_dtype : "?");
    else if (node->transfer && is_known(node->transfer->size_bytes))
        strbuf_join(&label, "%.100s of %s", node->name,
                    bytes_text(node->transfer->size_bytes).text);
    else
        strbuf_join(&label, "%.200s", node->short_name);
    return label;
}

static void pair_change_add(struct diff *diff, enum change_kind kind, const struct pair *pair,
                            const char *subject, const char *before, const char *after)
{
    char *detail = arena_format(&diff->arena, "%s%s%s became %s", subject, *subject ? ": " : "",
                                before, after);
    change_add(diff, kind,
               (struct instance){{pair->work[SIDE_A], pair->work[SIDE_B]}, .runs = pair->runs},
               detail);
}

/* What only one trace knows is no difference. */
static bool numbers_differ(int64_t before, int64_t after)
{
    return is_known(before) && is_known(after) && before != after;
}

static int64_t cluster_blocks(const struct kernel *kernel, int axis)
{
    return kernel->cluster[axis] > 1 ? kernel->cluster[axis] : 1;
}

/* The agent learns a kernel's cluster and registers from its first activity record. So a kernel
 * with known registers and no cluster really has none. */
static bool knows_cluster(const struct kernel *kernel)
{
    return is_known(kernel->cluster[0]) || is_known(kernel->registers);
}

static bool launches_differ(const struct kernel *before, const struct kernel *after)
{
    bool know_clusters = knows_cluster(before) && knows_cluster(after);
    for (int axis = 0; axis < 3; axis++)
        if (numbers_differ(before->grid[axis], after->grid[axis]) ||
            numbers_differ(before->block[axis], after->block[axis]) ||
            (know_clusters && cluster_blocks(before, axis) != cluster_blocks(after, axis)))
            return true;
    return numbers_differ(before->dynamic_shared_bytes, after->dynamic_shared_bytes);
}

static bool shapes_differ(const struct node *before, const struct node *after)
{
    if (before->kernel && after->kernel)
        return launches_differ(before->kernel, after->kernel);
    const struct transfer *was = before->transfer;
    const struct transfer *is = after->transfer;
    return was && is &&
           (numbers_differ(was->size_bytes, is->size_bytes) ||
            (was->memory && is->memory && strcmp(was->memory, is->memory) != 0));
}

/* In full, since two shapes must not read alike. */
static struct strbuf shape_text(const struct node *node)
{
    struct strbuf shape = {""};
    if (node->kernel) {
        const struct kernel *kernel = node->kernel;
        struct function nameless = {0};
        struct kernel launch = *kernel;
        launch.function = &nameless;
        shape = node_shape(&(struct node){.kernel = &launch});
        if (kernel->dynamic_shared_bytes > 0)
            strbuf_join(&shape, "%s B shared", count_text(kernel->dynamic_shared_bytes).text);
    } else if (node->transfer) {
        strbuf_join(&shape, "%s B", count_text(node->transfer->size_bytes).text);
        strbuf_join(&shape, "%.40s", node->transfer->memory ? node->transfer->memory : "");
    }
    return shape;
}

static void code_compare(struct diff *diff, const struct pair *pair)
{
    const struct function *before = pair->work[SIDE_A]->node->kernel->function;
    const struct function *after = pair->work[SIDE_B]->node->kernel->function;
    /* The PTX hash is a whole module's, so it serves only where the kernel's own is missing. */
    bool has_own = before->code_hash && after->code_hash;
    const char *old_hash = has_own ? before->code_hash : before->ptx_hash;
    const char *new_hash = has_own ? after->code_hash : after->ptx_hash;
    if (!old_hash || !new_hash || strcmp(old_hash, new_hash) == 0)
        return;
    char *subject =
        arena_format(&diff->arena, has_own ? "%s" : "the PTX module of %s", after->short_name);
    pair_change_add(diff, CHANGE_CODE, pair, subject, old_hash, new_hash);
}

static void kernels_compare(struct diff *diff, const struct pair *pair)
{
    struct strbuf before = work_label(pair->work[SIDE_A]);
    struct strbuf after = work_label(pair->work[SIDE_B]);
    bool read_alike = strcmp(before.text, after.text) == 0;
    pair_change_add(diff, CHANGE_REPLACED, pair, "", before.text,
                    read_alike ? "another variant of it" : after.text);
}

static void paths_compare(struct diff *diff, const struct pair *pair)
{
    const struct work *before = pair->work[SIDE_A];
    const struct work *after = pair->work[SIDE_B];
    struct instance instance = {{before, after}, .runs = pair->runs};
    if (!(node_timing(before->node) & node_timing(after->node))) {
        if (!are_opposites(diff))
            pair_change_add(diff, CHANGE_MODE, pair, "", timing_name(node_timing(before->node)),
                            timing_name(node_timing(after->node)));
    } else if (before->path_hash != after->path_hash && !diff->by_ops) {
        const char *origin = layer_pattern(before->node, &diff->arena);
        bool same_layer = before->node->layer == after->node->layer;
        char *detail = arena_format(&diff->arena, "from %s",
                                    !*origin     ? "outside any scope"
                                    : same_layer ? origin
                                                 : before->node->path);
        change_add(diff, CHANGE_MOVED, instance, detail);
    }
}

static void pair_compare(struct diff *diff, const struct pair *pair)
{
    const struct work *before = pair->work[SIDE_A];
    const struct work *after = pair->work[SIDE_B];
    size_t earlier_changes = diff->changes.count;
    paths_compare(diff, pair);
    if (before->identity != after->identity) {
        kernels_compare(diff, pair);
        return;
    }
    if (shapes_differ(before->node, after->node))
        pair_change_add(diff, after->node->kernel ? CHANGE_SHAPE : CHANGE_TRANSFER, pair,
                        after->node->short_name, shape_text(before->node).text,
                        shape_text(after->node).text);
    if (after->node->kernel)
        code_compare(diff, pair);
    if (diff->changes.count == earlier_changes && !isnan(before->time.spread_ns) &&
        !isnan(after->time.spread_ns))
        change_add(diff, CHANGE_TIME, (struct instance){{before, after}, .runs = pair->runs},
                   work_label(after).text);
}

/* Less than half a run left over, or rare eager work, is an effect of the runs' different lengths
 * and not a change. */
static bool is_unpaired(const struct work *work)
{
    if (work->match)
        return work->unpaired_runs >= 0.5;
    return work->node->graph->id != 0 || work->runs >= 0.2;
}

void work_compare(struct diff *diff, const struct pair_list *pairs)
{
    for (size_t i = 0; i < pairs->count; i++)
        pair_compare(diff, &pairs->items[i]);
    for (int i = 0; i < SIDE_COUNT; i++)
        for (size_t k = 0; k < diff->sides[i].work_count; k++) {
            const struct work *work = &diff->sides[i].work[k];
            struct instance instance = {.runs = work->unpaired_runs};
            instance.work[i] = work;
            if (is_unpaired(work))
                change_add(diff, i == SIDE_B ? CHANGE_ADDED : CHANGE_REMOVED, instance, "");
        }
}

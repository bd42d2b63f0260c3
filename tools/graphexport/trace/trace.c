#include "trace/trace.h"

#include "base/sort.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const struct kernel unknown_kernel = {
    .function = &(const struct function){.id = UNKNOWN,
                                         .symbol = "",
                                         .name = "",
                                         .short_name = "",
                                         .base_name = "",
                                         .line = UNKNOWN},
    .grid = {UNKNOWN, UNKNOWN, UNKNOWN},
    .block = {UNKNOWN, UNKNOWN, UNKNOWN},
    .cluster = {UNKNOWN, UNKNOWN, UNKNOWN},
    .shared_bytes = UNKNOWN,
    .dynamic_shared_bytes = UNKNOWN,
    .local_bytes = UNKNOWN,
    .registers = UNKNOWN,
    .occupancy = NAN,
};

const struct node_stats unknown_stats = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                                         UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};

/* Finds an item among structs that begin with their id and are sorted by it. */
static const void *id_find(const void *items, size_t count, size_t item_bytes, int64_t id)
{
    size_t low = 0;
    size_t high = count;
    /* Ids mostly count up from 1, which makes the first guess right. */
    size_t guess = id >= 1 && (uint64_t)id <= count ? (size_t)id - 1 : count / 2;
    while (low < high) {
        const int64_t *item = (const void *)((const char *)items + guess * item_bytes);
        if (*item == id)
            return item;
        if (*item < id)
            low = guess + 1;
        else
            high = guess;
        guess = low + (high - low) / 2;
    }
    return NULL;
}

const struct node *trace_node(const struct trace *trace, int64_t id)
{
    if (!trace->node_ids)
        return id_find(trace->nodes, trace->node_count, sizeof *trace->nodes, id);
    const struct node_id *found = id_find(trace->node_ids, trace->node_id_count, sizeof *found, id);
    return found ? found->node : NULL;
}

const struct graph *trace_graph(const struct trace *trace, int64_t id)
{
    return id_find(trace->graphs, trace->graph_count, sizeof *trace->graphs, id);
}

const struct function *trace_function(const struct trace *trace, int64_t id)
{
    return id_find(trace->functions, trace->function_count, sizeof *trace->functions, id);
}

const struct operator_call *trace_operator_call(const struct trace *trace, int64_t id)
{
    return id_find(trace->operator_calls, trace->operator_call_count, sizeof *trace->operator_calls,
                   id);
}

const struct device *trace_device(const struct trace *trace, int64_t id)
{
    return id_find(trace->devices, trace->device_count, sizeof *trace->devices, id);
}

const struct window *trace_window_at(const struct trace *trace, int64_t host_ns)
{
    size_t begun_count;
    PARTITION_POINT(begun_count, trace->window_count, i, trace->windows[i].start_ns <= host_ns);
    return begun_count > 0 ? &trace->windows[begun_count - 1] : NULL;
}

const struct diagnostic *trace_diagnostic(const struct trace *trace, const char *code)
{
    for (size_t i = 0; i < trace->diagnostic_count; i++)
        if (strcmp(trace->diagnostics[i].code, code) == 0)
            return &trace->diagnostics[i];
    return NULL;
}

struct caveats trace_caveats(const struct trace *trace, struct arena *arena)
{
    struct caveats caveats = {
        arena_array(arena, trace->diagnostic_count + 1, sizeof *caveats.items), 0};
    const char *ending = trace_meta(trace, "ended_by");
    if (!trace->complete)
        caveats.items[caveats.count++] = (struct diagnostic){
            .code = "incomplete",
            .severity = "loss",
            .message = ending
                           ? "the program ended abruptly; all its launches are here, and the times "
                             "of the work that had finished"
                           : "the trace is incomplete: the program is still running, or did not "
                             "end cleanly",
            .subject = ending ? arena_text(arena, ending) : NULL,
            .count = 1,
        };
    for (size_t i = 0; i < trace->diagnostic_count; i++) {
        const struct diagnostic *diagnostic = &trace->diagnostics[i];
        caveats.items[caveats.count++] = (struct diagnostic){
            .code = arena_text(arena, diagnostic->code),
            .severity = arena_text(arena, diagnostic->severity),
            .message = arena_text(arena, diagnostic->message),
            .subject = diagnostic->subject ? arena_text(arena, diagnostic->subject) : NULL,
            .count = diagnostic->count,
        };
    }
    return caveats;
}

const char *trace_meta(const struct trace *trace, const char *key)
{
    for (size_t i = 0; i < trace->meta_count; i++)
        if (strcmp(trace->meta[i].key, key) == 0)
            return trace->meta[i].value;
    return NULL;
}

int64_t trace_meta_integer(const struct trace *trace, const char *key)
{
    const char *text = trace_meta(trace, key);
    if (!text)
        return UNKNOWN;
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    return end == text || *end || errno ? UNKNOWN : value;
}

const char *edge_kind_name(enum edge_kind kind)
{
    static const char *const names[EDGE_KIND_COUNT] = {
        [EDGE_DEPENDS] = "depends",
        [EDGE_SEQUENCE] = "sequence",
        [EDGE_CALLS] = "calls",
    };
    return names[kind];
}

bool node_is_scope(const struct node *node)
{
    return node_kind_is_scope(node->kind);
}

bool node_is_owner(const struct node *node)
{
    return node->kind == NODE_CHILD_GRAPH || node->kind == NODE_CONDITIONAL;
}

bool node_is_gpu_work(const struct node *node)
{
    return node_kind_is_measured(node->kind);
}

bool node_is_collective(const struct node *node)
{
    return node_has_op(node, "Collective");
}

bool trace_communicates(const struct trace *trace)
{
    for (size_t i = 0; i < trace->node_count; i++)
        if (node_is_collective(&trace->nodes[i]) && trace->nodes[i].stats.count != 0)
            return true;
    return false;
}

struct cast node_cast(const struct node *node)
{
    const struct operator_call *call = node->operator_call;
    if (call && call->src_dtype && call->dst_dtype)
        return (struct cast){call->src_dtype, call->dst_dtype};
    const struct function *function = (node->kernel ? node->kernel : &unknown_kernel)->function;
    return (struct cast){function->src_dtype, function->dst_dtype};
}

bool operator_calls_are_equal(const struct operator_call *left, const struct operator_call *right)
{
    return left == right ||
           (left && right && text_compare(left->shapes, right->shapes) == 0 &&
            text_compare(left->dtypes, right->dtypes) == 0 && strcmp(left->name, right->name) == 0);
}

bool node_is_within(const struct node *node, const struct node *scope)
{
    while (node && node != scope)
        node = node->parent;
    return node != NULL;
}

int64_t node_mean_ns(const struct node *node)
{
    int64_t runs = known_or(node->stats.timed_count, node->stats.count);
    if (runs <= 0 || !is_known(node->stats.total_ns))
        return UNKNOWN;
    return known_round((double)node->stats.total_ns / (double)runs);
}

bool node_is_overflow(const struct node *node)
{
    return node->graph->id == 0 && (node->kind == NODE_OTHER || node->kind == NODE_SCOPE) &&
           strcmp(node->name, "(overflow)") == 0;
}

bool node_is_sampled(const struct node *node)
{
    return node->stats.timed_count > 0 && node->stats.timed_count < node->stats.count &&
           !node_is_overflow(node);
}

int64_t node_estimated_ns(const struct node *node)
{
    const struct node_stats *stats = &node->stats;
    if (!node_is_sampled(node) || !is_known(stats->total_ns))
        return stats->total_ns;
    return known_round((double)stats->total_ns * (double)stats->count / (double)stats->timed_count);
}

bool graph_is_sampled(const struct graph *graph)
{
    return graph->timed_launch_count > 0 && graph->timed_launch_count < graph->launch_count;
}

int64_t graph_replay_ns(const struct graph *graph)
{
    if (graph->timed_launch_count <= 0 || !is_known(graph->timed_launch_ns))
        return UNKNOWN;
    return known_round((double)graph->timed_launch_ns / (double)graph->timed_launch_count);
}

int64_t graph_estimated_ns(const struct graph *graph)
{
    if (!graph_is_sampled(graph))
        return graph->timed_launch_ns;
    return known_round(known_real(graph->timed_launch_ns) * (double)graph->launch_count /
                       (double)graph->timed_launch_count);
}

int64_t captured_runs(const struct node *scope)
{
    int64_t replays = scope->graph->launch_count;
    return replays > 0 && scope->stats.count > replays ? scope->stats.count / replays : 1;
}

const struct node *node_common_scope(const struct node *left, const struct node *right)
{
    while (left && right && left != right) {
        if (left->depth > right->depth)
            left = left->parent;
        else
            right = right->parent;
    }
    return left == right ? left : NULL;
}

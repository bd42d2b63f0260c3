#include "model/layers/layers.h"

#include "model/layers/implied.h"
#include "model/layers/inference.h"
#include "trace/naming/graphs.h"

#include <stdlib.h>

static bool has_inferred_layers(const struct trace *trace)
{
    for (size_t i = 0; i < trace->node_count; i++)
        if (trace->nodes[i].inferred)
            return true;
    return false;
}

/* Whether the program has layer ranges, and launched all of its work outside them. */
static bool has_only_empty_layers(const struct trace *trace)
{
    bool has_layer = false, has_work = false;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        bool is_named = is_known(node->layer) && !node->inferred;
        bool is_work = node_is_gpu_work(node) || node->kind == NODE_GRAPH_LAUNCH;
        if (is_work && is_named)
            return false;
        has_layer |= is_named;
        has_work |= is_work;
    }
    return has_layer && has_work;
}

/* Notes come last. */
static void note_add(struct trace *trace, const char *code, const char *message)
{
    size_t capacity = trace->diagnostic_count;
    if (!trace_diagnostic(trace, code))
        APPEND(trace->diagnostics, trace->diagnostic_count, capacity) =
            (struct diagnostic){code, "note", message, .count = 1};
}

static void notes_add(struct trace *trace)
{
    if (has_only_empty_layers(trace))
        note_add(trace, "layers_empty",
                 "the program's layer ranges hold no GPU work: it was launched after they closed, "
                 "as under lazy evaluation (MLX, JAX), or on another thread");
    if (has_inferred_layers(trace))
        note_add(trace, "layers_inferred",
                 "where no range marks the layers, they were inferred from the repeats in a step");
}

bool layers_add(struct trace *trace, int64_t max_eager_runs, struct error *err)
{
    size_t id_count = trace->node_id_count;
    if (!implied_layers_add(trace, err))
        return false;
    bool is_cut_short = false;
    if (!has_inferred_layers(trace) && !layers_infer(trace, max_eager_runs, &is_cut_short, err))
        return false;
    if (trace->node_id_count != id_count)
        graphs_name(trace);
    if (is_cut_short)
        note_add(trace, "layers_skipped",
                 "the run is too long to infer the layers of its eager work on the way; "
                 "`graphexport annotate` makes a copy that has them");
    notes_add(trace);
    return true;
}

struct trace *trace_open_with_layers(const char *path, struct error *err)
{
    struct trace *trace = trace_open(path, err);
    if (!trace || layers_add(trace, MAX_LAYERED_EAGER_RUNS, err))
        return trace;
    trace_close(trace);
    return NULL;
}

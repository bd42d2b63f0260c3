#include "model/layers/inference.h"

#include "base/progress.h"
#include "model/layers/scopes.h"

#include <stdlib.h>

enum {
    MIN_GRAPH_PRODUCTS = 2,
    MIN_EAGER_PRODUCTS = 4,
    ADDED_DEPTH = 2, /* a layer and its part */
};

static const struct step_span no_work = {.executions = {1, 0}, .launches = {1, 0}};

/* What is still to be looked at. Reading ends when nothing is. */
struct remainder {
    bool *has_graph; /* by graph index */
    size_t graph_count;
    int64_t eager_products;
};

struct inference {
    struct trace *trace;
    struct remainder remainder;
    struct step_launches launches;
    struct work_item *works;
    struct pieces pieces;
    bool is_too_long, is_cut_short;

    int64_t *layer_counts; /* by kind: that of its typical step, if it has steady ones */
    size_t kind_count;
    struct step_span unlayered; /* the latest steps, which had none */
    size_t unlayered_count;
    struct layout *layouts;
    size_t layout_count, layout_capacity;
    struct key_table layout_map;
    struct run_block *blocks[RUN_TABLE_COUNT];
    size_t block_counts[RUN_TABLE_COUNT], block_capacities[RUN_TABLE_COUNT];
};

/* How often the graph's products ran outside named layers, or 0 if more of them ran inside. */
static int64_t unnamed_products(const struct graph *graph)
{
    int64_t runs[2] = {0};
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = graph->nodes[i];
        int64_t *sum = &runs[is_known(node->layer)];
        if (op_traits(node) & WORK_PRODUCT)
            *sum = known_add(*sum, graph->id == 0 ? node->stats.count : 1);
    }
    return runs[0] > runs[1] ? runs[0] : 0;
}

static struct remainder remainder_make(const struct trace *trace)
{
    struct remainder remainder = {memory_array(trace->graph_count, sizeof(bool))};
    for (size_t i = 0; i < trace->node_count; i++)
        if (trace->nodes[i].depth + ADDED_DEPTH > TRACE_MAX_DEPTH)
            return remainder;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (node->target && node->target->id != 0 && !is_known(node->layer))
            remainder.has_graph[node->target->index] = true;
    }
    for (size_t i = 0; i < trace->graph_count; i++) {
        int64_t products = unnamed_products(&trace->graphs[i]);
        if (trace->graphs[i].id == 0 && products >= MIN_EAGER_PRODUCTS)
            remainder.eager_products = products;
        remainder.has_graph[i] &= products >= MIN_GRAPH_PRODUCTS;
        remainder.graph_count += remainder.has_graph[i];
    }
    return remainder;
}

static int64_t eager_run_count(const struct trace *trace)
{
    int64_t count = 0;
    for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++)
        if (node->graph->id == 0 && (node_is_gpu_work(node) || node->kind == NODE_GRAPH_LAUNCH))
            count = known_add(count, node->stats.count);
    return count;
}

static bool remainder_is_empty(const struct remainder *remainder)
{
    return remainder->graph_count == 0 && remainder->eager_products <= 0;
}

static void remainder_take(struct inference *inference)
{
    struct remainder *remainder = &inference->remainder;
    for (size_t i = 0; i < inference->launches.count; i++) {
        const struct node *node = inference->launches.items[i].node;
        struct work_item *work = &inference->works[node->index];
        if (node->target) {
            remainder->graph_count -= remainder->has_graph[node->target->index];
            remainder->has_graph[node->target->index] = false;
        } else if (!is_known(node->layer)) {
            unsigned traits = work->keys[KEY_FUNCTION] ? work->traits : op_traits(node);
            remainder->eager_products -= (traits & WORK_PRODUCT) != 0;
        }
    }
}

/* Warm-up repeats whole steps, and a rare step may be a part of a prompt, so the first kind with
 * layers sets their count. Only a kind that is a network of its own may have another. With no loop
 * to tell steps from layers, it takes attention to show them. */
static bool layers_are_credible(const struct inference *inference, const struct step_span *span,
                                const struct step_layers *layers)
{
    bool is_first = true;
    for (size_t i = 0; i < inference->kind_count && layers->layer_count > 0; i++) {
        if (inference->layer_counts[i] == (int64_t)layers->layer_count)
            return true;
        is_first &= inference->layer_counts[i] == 0;
    }
    return layers->layer_count > 0 && span->kind && span == span->kind->typical &&
           (is_first || layers->is_whole_network) &&
           (span->kind->source != SOURCE_NONE || layers->has_attention);
}

static bool has_eager_work(const struct step_layers *layers)
{
    for (size_t i = 0; i < layers->count; i++)
        if (layers->items[i].node->graph->id == 0)
            return true;
    return false;
}

/* Reads the step. The result is valid until the next call. */
static const struct layout *layout_find(struct inference *inference, const struct step_span *span)
{
    step_launches_read(&inference->launches, span);
    size_t index =
        key_table_index(&inference->layout_map, step_launches_hash(&inference->launches));
    if (index < inference->layout_count)
        return &inference->layouts[index];

    struct layout *layout =
        &APPEND(inference->layouts, inference->layout_count, inference->layout_capacity);
    struct step_layers layers = step_layers_find(&inference->launches, inference->works);
    bool is_credible = layers_are_credible(inference, span, &layers);
    if (is_credible && inference->is_too_long && has_eager_work(&layers))
        inference->is_cut_short |= span->kind && span == span->kind->typical;
    else if (is_credible)
        *layout = layout_make(&inference->pieces, &inference->launches, &layers);
    free(layers.items);
    return layout;
}

static void step_count(struct inference *inference, const struct layout *layout)
{
    pieces_count(&inference->pieces, layout, &inference->launches);
    for (enum run_table table = 0; table < RUN_TABLE_COUNT; table++)
        if (layout->move_counts[table] > 0)
            APPEND(inference->blocks[table], inference->block_counts[table],
                   inference->block_capacities[table]) =
                (struct run_block){inference->launches.first_ids[table], layout->moves[table],
                                   layout->move_counts[table]};
}

/* The ids of the two ends of a run that lie before the first of `ids`, and after the last. */
static void ends_narrow(struct id_range *before, struct id_range *after, struct id_range ids)
{
    if (ids.first > ids.last)
        return;
    if (ids.first <= before->last)
        before->last = known_add(ids.first, -1);
    *after = (struct id_range){known_add(ids.last, 1), INT64_MAX};
}

/* What lies before the first step, such as a prompt, and after the last. These have no kind. */
static void ends_find(const struct steps *steps, struct step_span ends[static 2])
{
    ends[0] = (struct step_span){.executions = {0, INT64_MAX}, .launches = {0, INT64_MAX}};
    ends[1] = no_work;
    for (size_t i = 0; i < steps->span_count; i++) {
        ends_narrow(&ends[0].executions, &ends[1].executions, steps->spans[i].executions);
        ends_narrow(&ends[0].launches, &ends[1].launches, steps->spans[i].launches);
    }
}

static bool kind_lacks_layers(const struct inference *inference, const struct step_span *span)
{
    return span->kind && span->state == STEP_STEADY && span->kind->index < inference->kind_count &&
           inference->layer_counts[span->kind->index] == 0;
}

static void ids_join(struct id_range *all, struct id_range ids)
{
    if (ids.first <= ids.last)
        *all = (struct id_range){all->first <= all->last ? all->first : ids.first, ids.last};
}

/* Steps in a row that have no layers may be the parts of one pass, as a long prompt's are. */
static void unlayered_search(struct inference *inference)
{
    if (inference->unlayered_count > 1 && inference->unlayered.execution_count <= MAX_STEP_WORK)
        step_count(inference, layout_find(inference, &inference->unlayered));
    inference->unlayered = no_work;
    inference->unlayered_count = 0;
}

static void step_search(struct inference *inference, const struct step_span *span)
{
    const struct layout *layout = NULL;
    if (!kind_lacks_layers(inference, span)) {
        layout = layout_find(inference, span);
        remainder_take(inference);
    }
    if (!layout || layout->layer_count == 0) {
        struct step_span *all = &inference->unlayered;
        ids_join(&all->executions, span->executions);
        ids_join(&all->launches, span->launches);
        all->execution_count = known_add(all->execution_count, span->execution_count);
        inference->unlayered_count++;
        return;
    }
    bool reads_others = inference->unlayered_count > 1;
    unlayered_search(inference);
    step_count(inference, reads_others ? layout_find(inference, span) : layout);
}

/* The typical steps go first, so that the main kind decides for a graph that several share. */
static void steps_search(struct inference *inference, const struct steps *steps)
{
    bool has_layers = false, has_moves = false;
    for (size_t i = 0; i < steps->kind_count && steps->kinds[i].typical; i++) {
        const struct layout *layout = layout_find(inference, steps->kinds[i].typical);
        inference->layer_counts[inference->kind_count++] = (int64_t)layout->layer_count;
        has_layers |= layout->layer_count > 0;
        has_moves |= layout->move_counts[RUNS_EAGER] + layout->move_counts[RUNS_REPLAYS] > 0;
    }
    if (!has_layers)
        return;
    if (inference->is_too_long)
        inference->remainder.eager_products = 0;

    struct step_span ends[2];
    ends_find(steps, ends);
    size_t count = steps->span_count + ARRAY_COUNT(ends);
    struct progress progress = progress_begin("finding the layers", (int64_t)count);
    inference->unlayered = no_work;
    for (size_t i = 0; i < count && (has_moves || !remainder_is_empty(&inference->remainder));
         i++) {
        step_search(inference, i == 0           ? &ends[0]
                               : i + 1 == count ? &ends[1]
                                                : &steps->spans[i - 1]);
        progress_update(&progress, (int64_t)i);
    }
    unlayered_search(inference);
    progress_end(&progress);
}

static void moves_resolve(struct inference *inference, enum run_table table)
{
    for (size_t i = 0; i < inference->layout_count; i++) {
        const struct layout *layout = &inference->layouts[i];
        for (size_t k = 0; k < layout->move_counts[table]; k++) {
            int64_t *node_id = &layout->moves[table][k].node_id;
            *node_id = inference->pieces.items[*node_id].result->id;
        }
    }
}

static bool trace_change(struct inference *inference, struct error *err)
{
    struct trace *trace = inference->trace;
    struct moved_runs moved[RUN_TABLE_COUNT];
    for (enum run_table table = 0; table < RUN_TABLE_COUNT; table++) {
        size_t count = inference->block_counts[table];
        struct run_block *blocks = arena_array(&trace->arena, count, sizeof *blocks);
        for (size_t i = 0; i < count; i++)
            blocks[i] = inference->blocks[table][i];
        moved[table] = (struct moved_runs){blocks, count};
    }
    if (!pieces_count_waits(&inference->pieces, moved, err))
        return false;

    struct trace_edit edit = {trace};
    layer_scopes_add(&edit, &inference->pieces);
    for (enum run_table table = 0; table < RUN_TABLE_COUNT; table++)
        moves_resolve(inference, table);
    edit_commit(&edit);

    for (enum run_table table = 0; table < RUN_TABLE_COUNT; table++)
        if (!trace_move_runs(trace, table, moved[table], err))
            return false;
    return true;
}

static bool inference_run(struct inference *inference, struct error *err)
{
    struct trace *trace = inference->trace;
    struct steps *steps = steps_find(trace, &(struct step_request){0}, err);
    if (!steps)
        return false;
    inference->launches = step_launches_begin(trace);
    inference->works = memory_array(trace->node_count, sizeof *inference->works);
    inference->layer_counts = memory_array(steps->kind_count, sizeof *inference->layer_counts);
    steps_search(inference, steps);
    steps_free(steps);
    return step_launches_end(&inference->launches, err) &&
           (inference->pieces.count == 0 || inference->is_cut_short ||
            trace_change(inference, err));
}

bool layers_infer(struct trace *trace, int64_t max_eager_runs, bool *is_cut_short,
                  struct error *err)
{
    struct inference inference = {trace, remainder_make(trace), .pieces = {trace}};
    inference.is_too_long = eager_run_count(trace) > max_eager_runs;
    bool succeeded = remainder_is_empty(&inference.remainder) || inference_run(&inference, err);
    *is_cut_short = inference.is_cut_short;
    free(inference.remainder.has_graph);
    free(inference.works);
    free(inference.layer_counts);
    free(inference.layouts);
    key_table_free(&inference.layout_map);
    for (enum run_table table = 0; table < RUN_TABLE_COUNT; table++)
        free(inference.blocks[table]);
    pieces_free(&inference.pieces);
    return succeeded;
}

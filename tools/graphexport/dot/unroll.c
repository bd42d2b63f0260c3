#include "dot/unroll.h"

#include "outline/caption.h"
#include "trace/load.h"
#include "trace/query.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_STEP_NODES = 2000000
};

enum work_source {
    SOURCE_HOST_CALL,
    SOURCE_EXECUTION,
    SOURCE_LAUNCH,
};

/* Nodes are numbered from 1 as they are drafted, and 0 is none. They get their pointers at the end,
 * when their array has stopped moving. */
struct draft {
    struct node node;
    size_t parent, owner;
};

struct draft_edge {
    size_t src, dst;
    enum edge_kind kind;
    bool programmatic;
};

/* A scope run or an execution, and its node. */
struct drafted {
    int64_t id;
    size_t number;
};

struct drafted_list {
    struct drafted *entries; /* in id order */
    size_t count, capacity;
};

struct stream_tail {
    int64_t context, stream;
    size_t number; /* of the latest work on it */
};

/* The nodes that a node of a replayed graph has become: one for each time that it ran. */
struct copies {
    size_t first, count;
};

struct unrolling {
    const struct trace *source;
    struct trace *step;
    struct draft *drafts;
    size_t draft_count, draft_capacity;
    struct draft_edge *edges;
    size_t edge_count, edge_capacity;
    struct stream_tail *tails;
    size_t tail_count, tail_capacity;
    struct drafted_list runs, executions;
};

extern const char dot_sql_step_work_sql[], dot_sql_replay_work_sql[];

static size_t draft_add(struct unrolling *unrolling, const struct node *model, size_t parent,
                        size_t owner, int64_t duration_ns)
{
    unrolling->drafts = memory_grow(unrolling->drafts, unrolling->draft_count,
                                    &unrolling->draft_capacity, sizeof *unrolling->drafts);
    struct draft *draft = &unrolling->drafts[unrolling->draft_count++];
    int64_t gpu_ns = duration_ns >= 0 ? duration_ns : UNKNOWN;
    draft->parent = parent;
    draft->owner = owner;
    draft->node = (struct node){
        .kind = model->kind,
        .name = model->name,
        .short_name = model->short_name,
        .path = model->path,
        .inner_path = model->inner_path,
        .op = model->op,
        .category = model->category,
        .layer = model->layer,
        .body = model->body,
        .device = model->device,
        .kernel = model->kernel,
        .transfer = model->transfer,
        .stats = {1, is_known(gpu_ns) ? 1 : UNKNOWN, gpu_ns, gpu_ns, UNKNOWN, UNKNOWN, UNKNOWN,
                  UNKNOWN, UNKNOWN, UNKNOWN},
    };
    return unrolling->draft_count;
}

static void edge_add(struct unrolling *unrolling, struct draft_edge edge)
{
    if (!edge.src || !edge.dst)
        return;
    unrolling->edges = memory_grow(unrolling->edges, unrolling->edge_count,
                                   &unrolling->edge_capacity, sizeof edge);
    unrolling->edges[unrolling->edge_count++] = edge;
}

static void drafted_add(struct drafted_list *list, int64_t id, size_t number)
{
    list->entries = memory_grow(list->entries, list->count, &list->capacity, sizeof *list->entries);
    list->entries[list->count++] = (struct drafted){id, number};
}

static int drafted_compare(const void *id, const void *entry)
{
    int64_t left = *(const int64_t *)id;
    int64_t right = ((const struct drafted *)entry)->id;
    return (left > right) - (left < right);
}

static size_t drafted_find(const struct drafted_list *list, int64_t id)
{
    const struct drafted *entry =
        list->count ? bsearch(&id, list->entries, list->count, sizeof *entry, drafted_compare)
                    : NULL;
    return entry ? entry->number : 0;
}

/* Edges join equal iterations of a loop; elsewhere, the last copy leads to the first. */
static void replay_edges_add(struct unrolling *unrolling, const struct graph *graph,
                             const struct copies *copies)
{
    for (size_t i = 0; i < graph->edge_count; i++) {
        const struct edge *edge = &graph->edges[i];
        struct copies src = copies[edge->src->graph_index];
        struct copies dst = copies[edge->dst->graph_index];
        size_t pairs = src.count == dst.count ? src.count : src.count && dst.count;
        for (size_t pair = 0; pair < pairs; pair++)
            edge_add(unrolling,
                     (struct draft_edge){src.first + src.count - pairs + pair, dst.first + pair,
                                         edge->kind, edge->programmatic});
    }
}

/* A replay that was timed node by node tells what ran, and how often. Of any other, each node is
 * taken to have run once. */
static bool replay_nodes_add(struct unrolling *unrolling, const struct graph *graph,
                             int64_t launch_id, size_t scope, struct error *err)
{
    struct copies *copies = memory_array(graph->node_count, sizeof *copies);
    struct query runs = query_begin(unrolling->source, dot_sql_replay_work_sql);
    query_bind(&runs, 1, launch_id);
    bool has_run = query_next(&runs);
    bool is_timed = has_run;
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = graph->nodes[i];
        size_t parent = node->parent ? copies[node->parent->graph_index].first : scope;
        size_t owner = node->owner ? copies[node->owner->graph_index].first : 0;
        copies[i].first = unrolling->draft_count + 1;
        for (; has_run && query_integer(&runs, 0) <= node->id; has_run = query_next(&runs))
            if (query_integer(&runs, 0) == node->id && !node_is_scope(node) && !node_is_owner(node))
                draft_add(unrolling, node, parent, owner, query_integer(&runs, 1));
        if (unrolling->draft_count < copies[i].first && !(is_timed && node_is_gpu_work(node)))
            draft_add(unrolling, node, parent, owner, UNKNOWN);
        copies[i].count = unrolling->draft_count + 1 - copies[i].first;
    }
    replay_edges_add(unrolling, graph, copies);
    free(copies);
    return query_end(&runs, err);
}

/* A scope's time is the sum of its work's, so the time of a whole replay needs a node. */
static void whole_time_add(struct unrolling *unrolling, size_t scope, int64_t duration_ns)
{
    const char *name = "the whole replay";
    struct node model = {.kind = NODE_GRAPH_LAUNCH,
                         .name = name,
                         .short_name = name,
                         .path = "",
                         .layer = UNKNOWN,
                         .device = UNKNOWN};
    draft_add(unrolling, &model, scope, 0, duration_ns);
}

static bool replay_add(struct unrolling *unrolling, int64_t launch_id, size_t parent,
                       struct error *err)
{
    struct query launch = query_begin(
        unrolling->source, "SELECT graph_id, CASE detail WHEN 'whole' THEN duration_ns END "
                           "FROM launches WHERE id = ?");
    query_bind(&launch, 1, launch_id);
    bool is_found = query_next(&launch);
    const struct graph *graph =
        is_found ? trace_graph(unrolling->source, query_integer(&launch, 0)) : NULL;
    int64_t whole_ns = is_found ? query_integer(&launch, 1) : UNKNOWN;
    if (!query_end(&launch, err))
        return false;

    struct caption title = {""};
    caption_add(&title, "replay of %s", graph ? graph_title(graph).text : "an unknown graph");
    const char *name = arena_text(&unrolling->step->arena, title.text);
    struct node model = {
        .kind = NODE_SCOPE, .name = name, .short_name = name, .path = "", .inner_path = name};
    size_t scope = draft_add(unrolling, &model, parent, 0, UNKNOWN);
    if (is_known(whole_ns))
        whole_time_add(unrolling, scope, whole_ns);
    return !graph || replay_nodes_add(unrolling, graph, launch_id, scope, err);
}

static const struct node *row_node(const struct unrolling *unrolling, struct query *query,
                                   int column, bool is_scope)
{
    const struct node *node = trace_node(unrolling->source, query_integer(query, column));
    if (node && node_is_scope(node) == is_scope)
        return node;
    query_refuse(query, "a run names node %" PRId64 ", which cannot have it",
                 query_integer(query, column));
    return NULL;
}

static bool runs_add(struct unrolling *unrolling, int64_t scope_run_id, struct error *err)
{
    struct query runs =
        query_begin(unrolling->source,
                    "SELECT id, node_id, parent_run_id FROM scope_runs WHERE id >= ? ORDER BY id");
    query_bind(&runs, 1, scope_run_id);
    while (query_next(&runs)) {
        int64_t id = query_integer(&runs, 0);
        size_t parent = drafted_find(&unrolling->runs, query_integer(&runs, 2));
        const struct node *scope =
            parent || id == scope_run_id ? row_node(unrolling, &runs, 1, true) : NULL;
        if (!scope)
            continue;
        int depth = parent ? unrolling->drafts[parent - 1].node.depth + 1 : 0;
        if (depth > TRACE_MAX_DEPTH)
            query_refuse(&runs, "scope runs are nested more than %d deep", TRACE_MAX_DEPTH);
        size_t number = draft_add(unrolling, scope, parent, 0, UNKNOWN);
        unrolling->drafts[number - 1].node.depth = depth;
        drafted_add(&unrolling->runs, id, number);
    }
    return query_end(&runs, err);
}

static void stream_append(struct unrolling *unrolling, struct stream_tail work)
{
    for (size_t i = unrolling->tail_count; i-- > 0;) {
        struct stream_tail *tail = &unrolling->tails[i];
        if (tail->context == work.context && tail->stream == work.stream) {
            edge_add(unrolling,
                     (struct draft_edge){tail->number, work.number, EDGE_SEQUENCE, false});
            tail->number = work.number;
            return;
        }
    }
    unrolling->tails = memory_grow(unrolling->tails, unrolling->tail_count,
                                   &unrolling->tail_capacity, sizeof work);
    unrolling->tails[unrolling->tail_count++] = work;
}

/* A node knows only the size of its first run. */
static void size_set(struct unrolling *unrolling, struct node *node, int64_t size_bytes)
{
    if (!node->transfer || !node->transfer->varies)
        return;
    struct transfer *transfer = arena_array(&unrolling->step->arena, 1, sizeof *transfer);
    *transfer = *node->transfer;
    transfer->size_bytes = size_bytes;
    node->transfer = transfer;
}

enum {
    COLUMN_SOURCE,
    COLUMN_ID = 2,
    COLUMN_NODE,
    COLUMN_RUN,
    COLUMN_DURATION,
    COLUMN_CONTEXT,
    COLUMN_STREAM,
    COLUMN_BYTES
};

static void eager_work_add(struct unrolling *unrolling, struct query *work, size_t parent)
{
    const struct node *model = row_node(unrolling, work, COLUMN_NODE, false);
    if (!model)
        return;
    bool is_on_host = query_integer(work, COLUMN_SOURCE) == SOURCE_HOST_CALL;
    int64_t duration_ns = query_integer(work, COLUMN_DURATION);
    size_t number = draft_add(unrolling, model, parent, 0, is_on_host ? UNKNOWN : duration_ns);
    struct node *node = &unrolling->drafts[number - 1].node;
    size_set(unrolling, node, query_integer(work, COLUMN_BYTES));
    if (is_on_host) {
        node->stats.host_ns = duration_ns;
        return;
    }
    drafted_add(&unrolling->executions, query_integer(work, COLUMN_ID), number);
    if (is_known(query_integer(work, COLUMN_STREAM)))
        stream_append(unrolling, (struct stream_tail){query_integer(work, COLUMN_CONTEXT),
                                                      query_integer(work, COLUMN_STREAM), number});
}

static bool work_add(struct unrolling *unrolling, struct error *err)
{
    const struct drafted_list *runs = &unrolling->runs;
    if (runs->count == 0)
        return true;
    struct query work = query_begin(unrolling->source, dot_sql_step_work_sql);
    query_bind(&work, 1, runs->entries[0].id);
    query_bind(&work, 2, runs->entries[runs->count - 1].id);
    while (!error_is_set(err) && query_next(&work)) {
        size_t parent = drafted_find(runs, query_integer(&work, COLUMN_RUN));
        if (parent && query_integer(&work, COLUMN_SOURCE) == SOURCE_LAUNCH)
            replay_add(unrolling, query_integer(&work, COLUMN_ID), parent, err);
        else if (parent)
            eager_work_add(unrolling, &work, parent);
        if (unrolling->draft_count > MAX_STEP_NODES)
            error_set(err, "the step has more than %d nodes: choose a smaller one with --step",
                      MAX_STEP_NODES);
    }
    return query_end(&work, err) && !error_is_set(err);
}

static bool waits_add(struct unrolling *unrolling, struct error *err)
{
    const struct drafted_list *executions = &unrolling->executions;
    struct query waits =
        query_begin(unrolling->source, "SELECT src_execution_id, dst_execution_id FROM waits");
    while (executions->count > 1 && query_next(&waits))
        edge_add(unrolling, (struct draft_edge){drafted_find(executions, query_integer(&waits, 0)),
                                                drafted_find(executions, query_integer(&waits, 1)),
                                                EDGE_DEPENDS, false});
    return query_end(&waits, err);
}

static void step_fill(const struct unrolling *unrolling)
{
    struct trace *step = unrolling->step;
    step->graphs = memory_array(1, sizeof *step->graphs);
    step->graphs[step->graph_count++] =
        (struct graph){.name = "one step", .path = "", .origin = "eager"};
    step->nodes = memory_array(unrolling->draft_count, sizeof *step->nodes);
    for (size_t i = 0; i < unrolling->draft_count; i++) {
        const struct draft *draft = &unrolling->drafts[i];
        struct node *node = &step->nodes[step->node_count++];
        *node = draft->node;
        node->index = i;
        node->id = (int64_t)i + 1;
        node->graph = step->graphs;
        node->parent = draft->parent ? &step->nodes[draft->parent - 1] : NULL;
        node->owner = draft->owner ? &step->nodes[draft->owner - 1] : NULL;
        node->depth = node->parent ? node->parent->depth + 1 : 0;
    }
    step->edges = memory_array(unrolling->edge_count, sizeof *step->edges);
    for (size_t i = 0; i < unrolling->edge_count; i++) {
        const struct draft_edge *edge = &unrolling->edges[i];
        step->edges[step->edge_count++] =
            (struct edge){&step->nodes[edge->src - 1], &step->nodes[edge->dst - 1], edge->kind, 1,
                          edge->programmatic};
    }
    trace_link(step);
}

static struct unrolling unrolling_begin(const struct trace *source)
{
    struct trace *step = memory_array(1, sizeof *step);
    step->path = source->path;
    return (struct unrolling){.source = source, .step = step};
}

static struct trace *unrolling_end(struct unrolling *unrolling, bool succeeded)
{
    if (succeeded)
        step_fill(unrolling);
    else
        trace_close(unrolling->step);
    free(unrolling->drafts);
    free(unrolling->edges);
    free(unrolling->tails);
    free(unrolling->runs.entries);
    free(unrolling->executions.entries);
    return succeeded ? unrolling->step : NULL;
}

struct trace *unroll_scope_run(const struct trace *trace, int64_t scope_run_id, struct error *err)
{
    struct unrolling unrolling = unrolling_begin(trace);
    return unrolling_end(&unrolling, runs_add(&unrolling, scope_run_id, err) &&
                                         work_add(&unrolling, err) && waits_add(&unrolling, err));
}

struct trace *unroll_replay(const struct trace *trace, int64_t launch_id, struct error *err)
{
    struct unrolling unrolling = unrolling_begin(trace);
    return unrolling_end(&unrolling, replay_add(&unrolling, launch_id, 0, err));
}

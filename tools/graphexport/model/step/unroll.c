#include "model/step/unroll.h"

#include "trace/link.h"
#include "trace/names.h"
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

/* Sorts by its members in turn, so a host call comes before the work that followed it. */
struct ordered_work {
    int64_t position; /* among the executions' ids */
    enum work_source source;
    size_t index; /* in the step_run's array for that source */
};

/* Nodes are numbered from 1 as they are added, and 0 is none. They get their pointers at the end,
 * when their array has stopped moving. */
struct pending_node {
    struct node node;
    size_t parent, owner;
};

struct pending_edge {
    size_t src, dst;
    enum edge_kind kind;
    bool programmatic;
};

/* A scope run or an execution, and its node. */
struct id_map_entry {
    int64_t id;
    size_t number;
};

struct id_map {
    struct id_map_entry *entries; /* in id order */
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
    struct pending_node *nodes;
    size_t node_count, node_capacity;
    struct pending_edge *edges;
    size_t edge_count, edge_capacity;
    struct stream_tail *tails;
    size_t tail_count, tail_capacity;
    struct id_map runs, executions;
};

static size_t node_add(struct unrolling *unrolling, const struct node *model, size_t parent,
                       size_t owner, int64_t duration_ns)
{
    struct pending_node *pending =
        &APPEND(unrolling->nodes, unrolling->node_count, unrolling->node_capacity);
    int64_t gpu_ns = duration_ns >= 0 ? duration_ns : UNKNOWN;
    pending->parent = parent;
    pending->owner = owner;
    pending->node = (struct node){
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
    return unrolling->node_count;
}

static void edge_add(struct unrolling *unrolling, struct pending_edge edge)
{
    if (!edge.src || !edge.dst)
        return;
    APPEND(unrolling->edges, unrolling->edge_count, unrolling->edge_capacity) = edge;
}

static void id_map_add(struct id_map *list, int64_t id, size_t number)
{
    APPEND(list->entries, list->count, list->capacity) = (struct id_map_entry){id, number};
}

static size_t id_map_find(const struct id_map *list, int64_t id)
{
    const struct id_map_entry *entry =
        list->count ? bsearch(&id, list->entries, list->count, sizeof *entry, integer_compare)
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
                     (struct pending_edge){src.first + src.count - pairs + pair, dst.first + pair,
                                           edge->kind, edge->programmatic});
    }
}

static int execution_compare(const void *left_item, const void *right_item)
{
    const struct execution *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->node->id, right->node->id),
                    COMPARE(left->start_ns, right->start_ns), COMPARE(left->id, right->id));
}

/* A new array, by node and then in time. */
static struct execution *executions_by_node(const struct launch *launch)
{
    struct execution *executions = memory_array(launch->execution_count, sizeof *executions);
    for (size_t i = 0; i < launch->execution_count; i++)
        executions[i] = launch->executions[i];
    qsort(executions, launch->execution_count, sizeof *executions, execution_compare);
    return executions;
}

/* A replay that was timed node by node tells what ran, and how often. Of any other, each node is
 * taken to have run once. */
static void replay_nodes_add(struct unrolling *unrolling, const struct launch *launch, size_t scope)
{
    const struct graph *graph = launch->graph;
    struct copies *copies = memory_array(graph->node_count, sizeof *copies);
    struct execution *executions = executions_by_node(launch);
    bool is_timed = launch->execution_count > 0;
    size_t next = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = graph->nodes[i];
        size_t parent = node->parent ? copies[node->parent->graph_index].first : scope;
        size_t owner = node->owner ? copies[node->owner->graph_index].first : 0;
        copies[i].first = unrolling->node_count + 1;
        for (; next < launch->execution_count && executions[next].node->id <= node->id; next++)
            if (executions[next].node == node && !node_is_scope(node) && !node_is_owner(node))
                node_add(unrolling, node, parent, owner, executions[next].duration_ns);
        if (unrolling->node_count < copies[i].first && !(is_timed && node_is_gpu_work(node)))
            node_add(unrolling, node, parent, owner, UNKNOWN);
        copies[i].count = unrolling->node_count + 1 - copies[i].first;
    }
    replay_edges_add(unrolling, graph, copies);
    free(executions);
    free(copies);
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
    node_add(unrolling, &model, scope, 0, duration_ns);
}

static void replay_add(struct unrolling *unrolling, const struct launch *launch, size_t parent)
{
    const struct graph *graph = launch->graph;
    struct strbuf title = {""};
    strbuf_join(&title, "replay of %s", graph ? graph_title(graph).text : "an unknown graph");
    const char *name = arena_text(&unrolling->step->arena, title.text);
    struct node model = {
        .kind = NODE_SCOPE, .name = name, .short_name = name, .path = "", .inner_path = name};
    size_t scope = node_add(unrolling, &model, parent, 0, UNKNOWN);
    if (launch->detail == LAUNCH_WHOLE && is_known(launch->duration_ns))
        whole_time_add(unrolling, scope, launch->duration_ns);
    if (graph)
        replay_nodes_add(unrolling, launch, scope);
}

static bool runs_add(struct unrolling *unrolling, const struct step_run *run, struct error *err)
{
    struct query runs = query_begin(
        unrolling->source,
        "SELECT id, node_id, parent_run_id FROM scope_runs WHERE id BETWEEN ? AND ? ORDER BY id");
    query_bind(&runs, 1, run->id);
    query_bind(&runs, 2, run->last_scope_run_id);
    while (query_next(&runs)) {
        int64_t id = query_integer(&runs, 0);
        size_t parent = id_map_find(&unrolling->runs, query_integer(&runs, 2));
        if (!parent && id != run->id)
            continue;
        const struct node *scope = trace_node(unrolling->source, query_integer(&runs, 1));
        if (!scope || !node_is_scope(scope)) {
            query_refuse(&runs, "scope run %" PRId64 " is not of a scope", id);
            break;
        }
        int depth = parent ? unrolling->nodes[parent - 1].node.depth + 1 : 0;
        if (depth > TRACE_MAX_DEPTH)
            query_refuse(&runs, "scope runs are nested more than %d deep", TRACE_MAX_DEPTH);
        size_t number = node_add(unrolling, scope, parent, 0, UNKNOWN);
        unrolling->nodes[number - 1].node.depth = depth;
        id_map_add(&unrolling->runs, id, number);
    }
    return query_end(&runs, err);
}

static void stream_append(struct unrolling *unrolling, struct stream_tail work)
{
    for (size_t i = unrolling->tail_count; i-- > 0;) {
        struct stream_tail *tail = &unrolling->tails[i];
        if (tail->context == work.context && tail->stream == work.stream) {
            edge_add(unrolling,
                     (struct pending_edge){tail->number, work.number, EDGE_SEQUENCE, false});
            tail->number = work.number;
            return;
        }
    }
    APPEND(unrolling->tails, unrolling->tail_count, unrolling->tail_capacity) = work;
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

/* Returns 0 after an error. */
static size_t eager_node_add(struct unrolling *unrolling, const struct node *model,
                             int64_t scope_run_id, int64_t gpu_ns, struct error *err)
{
    if (!node_is_scope(model))
        return node_add(unrolling, model, id_map_find(&unrolling->runs, scope_run_id), 0, gpu_ns);
    error_set(err, "%s is corrupt: node %" PRId64 " is a scope, but ran as work",
              unrolling->source->path, model->id);
    return 0;
}

static void host_call_add(struct unrolling *unrolling, const struct host_call *call,
                          struct error *err)
{
    size_t number = eager_node_add(unrolling, call->node, call->scope_run_id, UNKNOWN, err);
    if (!number)
        return;
    struct node *node = &unrolling->nodes[number - 1].node;
    size_set(unrolling, node, call->bytes);
    node->stats.host_ns = call->duration_ns;
}

static void execution_add(struct unrolling *unrolling, const struct execution *execution,
                          struct error *err)
{
    size_t number = eager_node_add(unrolling, execution->node, execution->scope_run_id,
                                   execution->duration_ns, err);
    if (!number)
        return;
    size_set(unrolling, &unrolling->nodes[number - 1].node, execution->bytes);
    id_map_add(&unrolling->executions, execution->id, number);
    if (is_known(execution->stream))
        stream_append(unrolling,
                      (struct stream_tail){execution->context, execution->stream, number});
}

static int work_compare(const void *left_item, const void *right_item)
{
    const struct ordered_work *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->position, right->position), COMPARE(left->source, right->source),
                    COMPARE(left->index, right->index));
}

/* A new array. */
static struct ordered_work *work_in_launch_order(const struct step_run *run, size_t *count)
{
    struct ordered_work *work =
        memory_array(run->host_call_count + run->execution_count + run->launch_count, sizeof *work);
    *count = 0;
    for (size_t i = 0; i < run->host_call_count; i++)
        work[(*count)++] =
            (struct ordered_work){run->host_calls[i].next_execution_id, SOURCE_HOST_CALL, i};
    for (size_t i = 0; i < run->execution_count; i++)
        work[(*count)++] = (struct ordered_work){run->executions[i].id, SOURCE_EXECUTION, i};
    for (size_t i = 0; i < run->launch_count; i++)
        work[(*count)++] =
            (struct ordered_work){run->launches[i].first_execution_id, SOURCE_LAUNCH, i};
    qsort(work, *count, sizeof *work, work_compare);
    return work;
}

static bool work_add(struct unrolling *unrolling, const struct step_run *run, struct error *err)
{
    size_t count;
    struct ordered_work *work = work_in_launch_order(run, &count);
    for (size_t i = 0; i < count && !error_is_set(err); i++) {
        if (work[i].source == SOURCE_HOST_CALL) {
            host_call_add(unrolling, &run->host_calls[work[i].index], err);
        } else if (work[i].source == SOURCE_EXECUTION) {
            execution_add(unrolling, &run->executions[work[i].index], err);
        } else {
            const struct launch *launch = &run->launches[work[i].index];
            replay_add(unrolling, launch, id_map_find(&unrolling->runs, launch->scope_run_id));
        }
        if (unrolling->node_count > MAX_STEP_NODES)
            error_set(err, "the step has more than %d nodes: choose a smaller one with --step",
                      MAX_STEP_NODES);
    }
    free(work);
    return !error_is_set(err);
}

static void waits_add(struct unrolling *unrolling, const struct step_run *run)
{
    const struct id_map *executions = &unrolling->executions;
    for (size_t i = 0; i < run->wait_count; i++)
        edge_add(unrolling, (struct pending_edge){id_map_find(executions, run->waits[i].src),
                                                  id_map_find(executions, run->waits[i].dst),
                                                  EDGE_DEPENDS, false});
}

static void step_fill(const struct unrolling *unrolling)
{
    struct trace *step = unrolling->step;
    step->graphs = memory_array(1, sizeof *step->graphs);
    step->graphs[step->graph_count++] =
        (struct graph){.name = "one step", .path = "", .origin = "eager"};
    step->nodes = memory_array(unrolling->node_count, sizeof *step->nodes);
    for (size_t i = 0; i < unrolling->node_count; i++) {
        const struct pending_node *pending = &unrolling->nodes[i];
        struct node *node = &step->nodes[step->node_count++];
        *node = pending->node;
        node->index = i;
        node->id = (int64_t)i + 1;
        node->graph = step->graphs;
        node->parent = pending->parent ? &step->nodes[pending->parent - 1] : NULL;
        node->owner = pending->owner ? &step->nodes[pending->owner - 1] : NULL;
        node->depth = node->parent ? node->parent->depth + 1 : 0;
    }
    step->edges = memory_array(unrolling->edge_count, sizeof *step->edges);
    for (size_t i = 0; i < unrolling->edge_count; i++) {
        const struct pending_edge *edge = &unrolling->edges[i];
        step->edges[step->edge_count++] =
            (struct edge){&step->nodes[edge->src - 1], &step->nodes[edge->dst - 1], edge->kind, 1,
                          edge->programmatic};
    }
    trace_link(step);
}

struct trace *unroll_step_run(const struct step *step, const struct step_run *run,
                              struct error *err)
{
    struct unrolling unrolling = {.source = step->trace,
                                  .step = memory_array(1, sizeof *unrolling.step)};
    unrolling.step->path = step->trace->path;
    bool succeeded = (step->kind != STEP_SCOPE || runs_add(&unrolling, run, err)) &&
                     work_add(&unrolling, run, err);
    if (succeeded) {
        waits_add(&unrolling, run);
        step_fill(&unrolling);
    } else {
        trace_close(unrolling.step);
    }
    free(unrolling.nodes);
    free(unrolling.edges);
    free(unrolling.tails);
    free(unrolling.runs.entries);
    free(unrolling.executions.entries);
    return succeeded ? unrolling.step : NULL;
}

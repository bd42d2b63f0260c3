#include "builder/launches/inferred_graphs.h"

#include "base/compare.h"
#include "builder/launches/lookahead.h"
#include "builder/launches/missing_copies.h"

DEFINE_COMPARATOR(compare_node_ids, struct record, graph_node)

/* A copy may run as a kernel, and its record may keep an old size, so only kernels are compared. */
static bool record_fits(const struct exec_node *node, const struct record *record)
{
    if (node->operation.kind != NODE_KERNEL)
        return true;
    return record->symbol &&
           (!node->function ||
            strncmp(node->function->symbol, record->symbol, MAX_NAME_BYTES) == 0) &&
           memcmp(node->operation.shape.grid, record->operation.shape.grid,
                  sizeof node->operation.shape.grid) == 0;
}

static bool must_have_record(const struct builder *builder, const struct exec_node *node)
{
    return exec_node_is_measured(node) && !node->is_conditional &&
           !(builder->are_peer_records_off && operation_may_be_peer_copy(&node->operation));
}

static bool records_fit(const struct builder *builder, const struct graph_exec *exec,
                        const struct replay_records *records)
{
    const struct resolved_graph *resolved = exec->resolved;
    int64_t missing_count = 0;
    for (uint32_t i = 0; i < resolved->node_count; i++)
        missing_count += must_have_record(builder, &resolved->nodes[i]);
    FOR_EACH (record, records->list) {
        uint32_t index = graph_exec_node_index(exec, record->graph_node);
        if (index == NO_INDEX)
            return false;
        const struct exec_node *node = &resolved->nodes[index];
        if (node->is_conditional)
            continue;
        if (!exec_node_is_measured(node) || !record_fits(node, record))
            return false;
        missing_count -= must_have_record(builder, node);
    }
    return missing_count == 0;
}

/* Leaves one record of each node, in order of node id, which unlike their times never changes. */
static void keep_one_for_each_node(struct replay_records *records)
{
    struct record *items = records->list.items;
    qsort(items, records->list.count, sizeof *items, compare_node_ids);
    size_t count = 1;
    for (size_t i = 1; i < records->list.count; i++)
        if (items[i].graph_node != items[count - 1].graph_node)
            items[count++] = items[i];
    records->list.count = count;
}

struct place {
    uint32_t device, stream, index;
    int64_t start_ns;
};

static int compare_places(const void *a, const void *b)
{
    const struct place *left = a, *right = b;
    if (left->device != right->device)
        return left->device < right->device ? -1 : 1;
    if (left->stream != right->stream)
        return left->stream < right->stream ? -1 : 1;
    if (left->start_ns != right->start_ns)
        return left->start_ns < right->start_ns ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

/* For each record, the index of the one before it in its stream, or NO_INDEX. */
static uint32_t *predecessors_new(struct oom_guard *oom, const struct record *records,
                                  uint32_t count)
{
    struct place *places = alloc_zeroed(oom, count * sizeof *places);
    for (uint32_t i = 0; i < count; i++)
        places[i] = (struct place){records[i].device, records[i].stream, i, records[i].start_ns};
    qsort(places, count, sizeof *places, compare_places);
    uint32_t *predecessors = alloc_zeroed(oom, count * sizeof *predecessors);
    for (uint32_t i = 0; i < count; i++) {
        bool follows = i > 0 && places[i - 1].device == places[i].device &&
                       places[i - 1].stream == places[i].stream;
        predecessors[places[i].index] = follows ? places[i - 1].index : NO_INDEX;
    }
    free(places);
    return predecessors;
}

static struct graph_desc *desc_new(struct oom_guard *oom, const struct record *records,
                                   uint32_t count)
{
    uint32_t *predecessors = predecessors_new(oom, records, count);
    struct graph_desc sizes = {.node_count = count, .node_id_count = count};
    for (uint32_t i = 0; i < count; i++)
        sizes.edge_count += predecessors[i] != NO_INDEX;
    struct graph_desc *desc = alloc_zeroed(oom, graph_desc_bytes(&sizes));
    *desc = sizes;
    struct graph_desc_node *nodes = (struct graph_desc_node *)graph_desc_nodes(desc);
    struct graph_desc_node_id *ids = (struct graph_desc_node_id *)graph_desc_node_ids(desc);
    struct graph_desc_edge *edges = (struct graph_desc_edge *)graph_desc_edges(desc);

    for (uint32_t i = 0, edge_count = 0; i < count; i++) {
        const struct record *record = &records[i];
        uint32_t from = predecessors[i];
        nodes[i] = (struct graph_desc_node){
            .operation = record->operation,
            .owner = NO_INDEX,
            .first_edge = edge_count,
            .edge_count = from != NO_INDEX,
            .symbol = record->symbol,
        };
        ids[i] = (struct graph_desc_node_id){record->graph_node, i};
        if (from != NO_INDEX)
            edges[edge_count++] =
                (struct graph_desc_edge){from, record->start_ns < records[from].end_ns};
    }
    free(predecessors);
    return desc;
}

static void infer(struct builder *builder, struct node *scope, uint64_t handle,
                  struct replay_records *records)
{
    keep_one_for_each_node(records);
    struct graph_desc *desc =
        desc_new(builder->oom, records->list.items, (uint32_t)records->list.count);
    const struct graph *graph = graph_execs_infer(builder, scope, handle, desc)->version;
    model_diagnose(builder->model, DIAGNOSTIC_GRAPH_INFERRED, 1, graph ? graph->name : "");
    free(desc);
}

void inferred_graphs_settle(struct builder *builder, struct node *scope, const struct event *launch)
{
    if (!graph_exec_is_in_doubt(builder, launch))
        return;
    struct replay_records records;
    bool has_all = lookahead_find_records(builder, launch, &records);
    struct graph_exec *exec = TABLE_FIND(builder->graph_execs, launch->replay.exec);
    if (exec && exec->trust == TRUST_UNCHECKED)
        exec->trust = has_all && records_fit(builder, exec, &records) ? TRUST_FULL : TRUST_TOPOLOGY;
    if (records.list.count > 0 && !(exec && exec->trust == TRUST_FULL))
        infer(builder, scope, launch->replay.exec, &records);
    free(records.list.items);
}

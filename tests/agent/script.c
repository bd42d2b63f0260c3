#include "script.h"

#include "builder/scopes/scope_run.h"
#include "common/naming/naming.h"
#include "queue/ranges.h"

#include <check.h>

struct model *model;
struct builder *builder;
static struct oom_guard oom; /* never jumped to: no allocation fails here */
static struct producer producers[MAX_SCRIPT_THREADS], *producer;
static int64_t time_ns;
static uint64_t next_handle = 0x1000;

void script_begin(uint64_t max_nodes)
{
    char error[256];
    model = model_new(&oom, &(struct trace_start){.is_recording = true, .has_nvtx_variable = true},
                      max_nodes, NULL);
    builder =
        builder_new(model, &(struct builder_options){naming_new(NULL, 0, "", error, sizeof error)});
    memset(producers, 0, sizeof producers);
    script_switch_to(0, "");
}

void script_switch_to(int thread, const char *name)
{
    producer = &producers[thread];
    producer->tid = thread + 1;
    strcpy(producer->name, name); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
}

void script_send(struct event event, const void *tail, size_t tail_bytes)
{
    struct event *whole = alloc_zeroed(&oom, sizeof *whole + tail_bytes);
    *whole = event;
    whole->tail_bytes = (uint32_t)tail_bytes;
    whole->time_ns = ++time_ns;
    if (tail_bytes)
        memcpy(whole + 1, tail, tail_bytes);
    builder_consume(builder, producer, whole);
    free(whole);
}

void script_wait(int64_t duration_ns)
{
    time_ns += duration_ns;
}

void script_flush_after(int64_t duration_ns)
{
    script_wait(duration_ns);
    script_send((struct event){EVENT_RECORDS_FLUSHED, .until_ns = time_ns}, NULL, 0);
    builder_advance(builder, time_ns);
}

void script_push(const char *name)
{
    struct event event = {EVENT_RANGE_PUSH, .range = {&default_domain, .kind = NODE_SCOPE}};
    script_send(event, name, strlen(name) + 1);
}

void script_pop(void)
{
    script_send((struct event){EVENT_RANGE_POP, .range = {&default_domain}}, NULL, 0);
}

void script_launch(const char *symbol, uint32_t correlation_id)
{
    struct event event = {
        EVENT_WORK,
        .work = {{NODE_KERNEL}, {STREAM}, .correlation_id = correlation_id, .symbol = symbol}};
    script_send(event, NULL, 0);
}

void script_replay(uint32_t correlation_id)
{
    struct event event = {EVENT_GRAPH_LAUNCH,
                          .replay = {{STREAM}, GRAPH_EXEC, time_ns, correlation_id}};
    script_send(event, NULL, 0);
}

static uint32_t index_named(const struct sketch_node *nodes, char name)
{
    uint32_t index = 0;
    while (nodes[index].name != name)
        index++;
    return index;
}

void script_build(enum event_kind kind, const struct sketch_node *nodes)
{
    struct graph_desc desc = {.node_count = index_named(nodes, 0)};
    struct graph_desc_node described[MAX_SKETCH_NODES];
    struct graph_desc_node_id node_ids[MAX_SKETCH_NODES] = {0};
    struct graph_desc_edge edges[MAX_SKETCH_NODES * MAX_SKETCH_NODES];
    for (uint32_t i = 0; i < desc.node_count; i++) {
        script_push((char[]){nodes[i].name, '\0'});
        script_send((struct event){EVENT_NODE_CREATED, .object = {++next_handle}}, NULL, 0);
        script_pop();
        described[i] = (struct graph_desc_node){{NODE_KERNEL},
                                                next_handle,
                                                .owner = NO_INDEX,
                                                .first_edge = desc.edge_count,
                                                .symbol = "k"};
        described[i].operation.shape.grid[0] = nodes[i].grid;
        if (nodes[i].bytes)
            described[i].operation = (struct operation){NODE_MEMCPY, .bytes = nodes[i].bytes};
        for (const char *name = nodes[i].after; *name; name++, described[i].edge_count++)
            edges[desc.edge_count++] = (struct graph_desc_edge){index_named(nodes, *name)};
        if (kind == EVENT_INSTANTIATED)
            node_ids[desc.node_id_count++] = (struct graph_desc_node_id){i + 1, i};
    }

    char tail[sizeof desc + sizeof described + sizeof node_ids + sizeof edges];
    char *end = mempcpy(tail, &desc, sizeof desc);
    end = mempcpy(end, described, desc.node_count * sizeof *described);
    end = mempcpy(end, node_ids, desc.node_id_count * sizeof *node_ids);
    end = mempcpy(end, edges, desc.edge_count * sizeof *edges);
    script_send((struct event){kind, .build = {GRAPH_EXEC}}, tail, (size_t)(end - tail));
    script_send((struct event){EVENT_GRAPH_DESTROYED}, NULL, 0);
}

void script_record(const char *symbol, uint32_t correlation_id, uint64_t graph_node,
                   int64_t start_ns, int64_t end_ns)
{
    struct record record = {{NODE_KERNEL}, .start_ns = start_ns, end_ns,          graph_node,
                            symbol,        correlation_id,       .is_timed = true};
    script_send((struct event){EVENT_RECORDS}, &record, sizeof record);
}

void script_commit(void)
{
    builder_prepare_commit(builder);
    struct changes *changes = &model->changes;
    changes->executions.count = changes->launches.count = changes->scope_runs.count = 0;
    changes->summed_runs.count = 0;
    changes->batch++;
}

void script_finish(void)
{
    builder_finish(builder);
    builder_prepare_commit(builder);
}

const struct node *script_work_under(int64_t graph_id, const char *path)
{
    const struct node *found = NULL;
    for (size_t i = 0; i < model->nodes.count; i++) {
        const struct node *node = model->nodes.items[i];
        if (node->graph->id == graph_id && !node_kind_is_scope(node->operation.kind) &&
            strcmp(scope_path(node->parent), path) == 0) {
            ck_assert_ptr_null(found);
            found = node;
        }
    }
    ck_assert_ptr_nonnull(found);
    return found;
}

int64_t script_diagnosed(enum diagnostic code)
{
    int64_t count = 0;
    for (size_t i = 0; i < model->diagnostics.count; i++)
        if (model->diagnostics.items[i].code == code)
            count += model->diagnostics.items[i].count;
    return count;
}

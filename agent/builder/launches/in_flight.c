#include "builder/launches/in_flight.h"

#include "builder/launches/correlator.h"
#include "builder/launches/device_launches.h"
#include "builder/launches/missing_copies.h"
#include "common/naming/function_name.h"

enum {
    MAX_SHOWN_NAME_BYTES = 300
};

enum fate {
    FATE_ENDED,
    FATE_UNENDED,
    FATE_BEGUN,   /* it has records, but work of it that gives none may have failed */
    FATE_UNKNOWN, /* it would have had no record either way */
};

struct stream_progress {
    uint64_t key;     /* the stream's serial */
    int64_t ended_id; /* its work up to this execution has ended */
    bool is_blocked;  /* by a launch that has been reported */
    UT_hash_handle hh;
};

static enum fate fate_of(const struct builder *builder, const struct pending_launch *pending)
{
    const struct replay *replay = pending->replay;
    if (replay && (replay_discards_records(replay) || !replay->exec))
        return FATE_UNKNOWN;
    if (pending->has_untimed_record)
        return FATE_UNENDED;
    if (launch_lacks_only_copies(builder, pending))
        return pending->received ? FATE_BEGUN : FATE_UNKNOWN;
    if (!pending->is_complete)
        return FATE_UNENDED;
    bool has_more = replay ? replay->exec->resolved->has_conditional ||
                                 device_launches_of_exec(builder, replay->exec)
                           : pending->node && device_launches_of(builder, pending->node->function);
    return has_more ? FATE_BEGUN : FATE_ENDED;
}

/* A kernel's name goes without its return type and parameters. */
static void report_node(struct model *model, enum diagnostic code, const struct node *node,
                        const char *launch_path)
{
    const char *whole =
        node->function ? node->function->name : node_kind_name(node->operation.kind);
    struct span name = {whole, strlen(whole)};
    if (node->function) {
        struct function_name parts = function_name_split(name);
        name = (struct span){parts.path.data, parts.path.size + parts.arguments.size};
    }
    const char *path = scope_path(node->parent);
    char *subject = alloc_printf(
        model->oom, "%s%s%s%s%.*s", launch_path, *launch_path ? "/" : "", path, *path ? "/" : "",
        name.size < MAX_SHOWN_NAME_BYTES ? (int)name.size : MAX_SHOWN_NAME_BYTES, name.data);
    model_diagnose(model, code, 1, subject);
    free(subject);
}

struct node_progress {
    bool is_unended, is_blocked;
};

/* Spreads "unended" along the edges, through the nodes that have no records, and between a child
 * graph and its nodes. True if that changed anything. */
static bool spread(const struct resolved_graph *resolved, struct node_progress *nodes)
{
    bool has_changed = false;
    for (uint32_t i = 0; i < resolved->node_count; i++) {
        const struct exec_node *node = &resolved->nodes[i];
        bool is_owned = node->owner != NO_INDEX;
        bool is_blocked = is_owned && nodes[node->owner].is_blocked;
        for (uint32_t e = 0; e < node->edge_count; e++)
            is_blocked |= nodes[resolved->edges[node->first_edge + e].from].is_unended;
        if (is_blocked && !nodes[i].is_blocked) {
            nodes[i] = (struct node_progress){true, true};
            has_changed = true;
        }
        if (is_owned && nodes[i].is_unended && !nodes[node->owner].is_unended)
            has_changed = nodes[node->owner].is_unended = true;
    }
    return has_changed;
}

static void report_graph_nodes(struct model *model, const struct replay *replay)
{
    const struct resolved_graph *resolved = replay->exec->resolved;
    struct node_progress *nodes = alloc_zeroed(model->oom, resolved->node_count * sizeof *nodes);
    FOR_EACH (index, replay->untimed_nodes)
        nodes[*index].is_unended = true;
    while (spread(resolved, nodes))
        continue;
    FOR_EACH (index, replay->untimed_nodes)
        report_node(model,
                    nodes[*index].is_blocked ? DIAGNOSTIC_WORK_QUEUED : DIAGNOSTIC_WORK_IN_FLIGHT,
                    replay->graph->nodes[*index], scope_path(replay->pending->node->parent));
    free(nodes);
}

/* A conditional's body may have failed without leaving a record, so its replay is named too. */
static void report_launch(struct model *model, const struct pending_launch *pending,
                          bool is_blocked)
{
    const struct replay *replay = pending->replay;
    bool has_nodes = !is_blocked && replay && replay->graph && replay->untimed_nodes.count;
    if (has_nodes)
        report_graph_nodes(model, replay);
    if (!has_nodes || replay->exec->resolved->has_conditional)
        report_node(model, is_blocked ? DIAGNOSTIC_WORK_QUEUED : DIAGNOSTIC_WORK_IN_FLIGHT,
                    pending->node, "");
}

static void note_ended(struct oom_guard *oom, struct stream_progress **streams, uint64_t serial,
                       int64_t execution_id)
{
    struct stream_progress *stream = TABLE_FIND_OR_ADD(oom, *streams, serial);
    if (execution_id > stream->ended_id)
        stream->ended_id = execution_id;
}

static struct stream_progress *find_progress(const struct builder *builder)
{
    struct stream_progress *streams = NULL;
    for (const struct pending_launch *pending = correlator_launches(builder); pending;
         pending = pending->hh.next) {
        enum fate fate = fate_of(builder, pending);
        if ((fate == FATE_ENDED || fate == FATE_BEGUN) && pending->expected)
            note_ended(builder->oom, &streams, pending->stream_serial,
                       pending->execution_id - (fate == FATE_BEGUN));
    }
    for (const struct thread *thread = builder->scopes.threads; thread; thread = thread->next)
        FOR_EACH (pos, thread->finished.positions)
            if (!pos->graph_node_id)
                note_ended(builder->oom, &streams, pos->stream_serial, pos->execution_id);
    return streams;
}

void in_flight_report(struct builder *builder, const char *error)
{
    struct model *model = builder->model;
    if (!builder->is_recording) {
        model_diagnose(model, DIAGNOSTIC_DEVICE_FAULT, 1, error);
        return;
    }

    struct stream_progress *streams = find_progress(builder), *stream, *next;
    const struct pending_launch *oldest = NULL;
    for (const struct pending_launch *pending = correlator_launches(builder); pending;
         pending = pending->hh.next) {
        stream = TABLE_FIND_OR_ADD(builder->oom, streams, pending->stream_serial);
        enum fate fate = fate_of(builder, pending);
        if (!pending->node || pending->epoch != model->epoch || fate == FATE_ENDED ||
            pending->execution_id <= stream->ended_id)
            continue;
        report_launch(model, pending, stream->is_blocked);
        stream->is_blocked |= fate == FATE_UNENDED;
        oldest = oldest ? oldest : pending;
    }
    model_diagnose(model, oldest ? DIAGNOSTIC_DEVICE_FAULT : DIAGNOSTIC_IDLE_DEVICE_FAULT, 1,
                   error);
    if (oldest)
        model_set_meta_number(model, oldest->replay ? "fault_launch_id" : "fault_execution_id",
                              oldest->replay ? oldest->replay->row.id : oldest->execution_id);
    HASH_ITER (hh, streams, stream, next) {
        HASH_DEL(streams, stream); /* NOLINT(clang-analyzer-unix.Malloc): the table is freed last */
        free(stream);
    }
}

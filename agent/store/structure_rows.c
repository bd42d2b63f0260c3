#include "store/structure_rows.h"

#include "model/node.h"
#include "model/occupancy.h"
#include "store/enum_names.h"

#include <inttypes.h>
#include <stdio.h>

/* Visits and empties a list that MARK_CHANGED() built. */
#define FOR_CHANGED(item, list)  \
    for (__typeof__(list)(item); \
         ((item) = (list)) && ((list) = (item)->next_changed, (item)->is_changed = false, true);)

enum {
    HASH_TEXT_BYTES = 17
};

static int64_t id_of(const struct node *node)
{
    return node ? node->id : UNKNOWN;
}

static int64_t known_if(bool is_known, int64_t value)
{
    return is_known ? value : UNKNOWN;
}

static void write_meta(struct database *database, struct model *model)
{
    for (size_t i = 0; i < model->meta.count; i++) {
        struct meta_row *meta = &model->meta.items[i];
        if (!meta->is_changed)
            continue;
        meta->is_changed = false;
        struct row row = row_insert(database, "meta_rows");
        row_add_text(&row, meta->key);
        if (meta->text)
            row_add_text(&row, meta->text);
        else
            row_add(&row, meta->number);
        row_end(&row);
    }
}

void structure_rows_write_diagnostic(struct database *database,
                                     const struct diagnostic_row *diagnostic)
{
    const struct diagnostic_text *text = diagnostic_text(diagnostic->code);
    char message[2048];
    snprintf(message, sizeof message, "%s%s%s", text->message, *diagnostic->subject ? ": " : "",
             diagnostic->subject);
    struct row row = row_insert(database, "diagnostic_rows");
    row_add_text(&row, text->code);
    row_add_text(&row, diagnostic->subject);
    row_add_text(&row, text->severity);
    row_add(&row, diagnostic->count);
    row_add_text(&row, message);
    row_end(&row);
}

static void write_device(struct database *database, const struct device *device)
{
    const struct device_facts *facts = &device->facts;
    bool is_known = device->name != NULL;
    struct row row = row_insert(database, "device_rows");
    row_add(&row, device->key);
    row_add_text(&row, device->name);
    row_add(&row, known_if(facts->compute_major > 0, facts->compute_major));
    row_add(&row, known_if(facts->compute_major > 0, facts->compute_minor));
    int64_t figures[] = {facts->multiprocessors, facts->clock_khz, facts->memory_clock_khz,
                         facts->memory_bus_bits, clamp_to_signed(facts->memory_bytes)};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        row_add(&row, known_if(is_known && figures[i] > 0, figures[i]));
    row_add(&row, device->busy_ns);
    row_add(&row, device->first_start_ns);
    row_add(&row, device->last_end_ns);
    row_end(&row);
}

static void write_activity_stream(struct database *database,
                                  const struct activity_stream *activity_stream)
{
    struct row row = row_insert(database, "stream_rows");
    row_add(&row, activity_stream->id);
    row_add(&row, activity_stream->key.device);
    row_add(&row, activity_stream->key.context);
    row_add(&row, activity_stream->key.stream);
    row_add_text(&row, activity_stream->name);
    row_end(&row);
}

static void write_thread(struct database *database, const struct thread_row *thread)
{
    struct row row = row_insert(database, "thread_rows");
    row_add(&row, thread->id);
    row_add(&row, thread->tid);
    row_add_text(&row, thread->name);
    row_end(&row);
}

static void write_graph(struct database *database, const struct graph *graph)
{
    struct row row = row_insert(database, "graph_rows");
    row_add(&row, graph->id);
    row_add_text(&row, graph->name);
    row_add_text(&row, graph->path);
    row_add_text(&row, graph_origin_name(graph->origin));
    row_add_text(&row, graph->error ? "failed" : "ok");
    row_add_text(&row, graph->error);
    row_add_text(&row, graph->error_path);
    row_add(&row, graph->same_as ? graph->same_as->id : UNKNOWN);
    row_add(&row, graph->build_count);
    row_add(&row, graph->launch_count);
    row_add(&row, known_if(graph->id != 0, graph->built_ns));
    row_end(&row);
}

static const char *format_hash(uint64_t hash, char text[HASH_TEXT_BYTES])
{
    snprintf(text, HASH_TEXT_BYTES, "%016" PRIx64, hash);
    return hash ? text : NULL;
}

static void write_function(struct database *database, const struct function *function)
{
    char ptx_hash[HASH_TEXT_BYTES], code_hash[HASH_TEXT_BYTES];
    struct row row = row_insert(database, "function_rows");
    row_add(&row, function->id);
    row_add_text(&row, function->symbol);
    row_add_text(&row, function->name);
    row_add_text(&row, function->src_dtype);
    row_add_text(&row, function->dst_dtype);
    row_add(&row, function->promotes);
    row_add_text(&row, format_hash(function->ptx_hash, ptx_hash));
    row_add_text(&row, format_hash(function->code_hash, code_hash));
    row_add_text(&row, function->file);
    row_add(&row, function->line);
    row_end(&row);
}

static double occupancy_of_node(const struct model *model, const struct node *node)
{
    struct device *device;
    TABLE_FIND(model->devices, &node->device, device);
    if (!node->is_measured || !device || !device->name)
        return -1;
    return occupancy_of(&device->facts, &node->operation.shape, &node->usage);
}

static void write_kernel(struct database *database, const struct model *model,
                         const struct node *node)
{
    const struct launch_shape *shape = &node->operation.shape;
    const struct kernel_usage *usage = &node->usage;
    bool is_reported = node->operation.variant == VARIANT_REPORTED;
    struct row row = row_insert(database, "kernel_rows");
    row_add(&row, node->id);
    const uint32_t *dimensions[] = {shape->grid, shape->block, usage->cluster};
    for (size_t i = 0; i < sizeof dimensions / sizeof *dimensions; i++)
        for (int axis = 0; axis < 3; axis++)
            row_add(&row, known_if(dimensions[i][axis] != 0, dimensions[i][axis]));
    row_add(&row, node->varies);
    row_add(&row, known_if(node->is_measured || is_reported,
                           (int64_t)usage->static_shared_bytes + shape->dynamic_shared_bytes));
    row_add(&row, known_if(!is_reported, shape->dynamic_shared_bytes));
    row_add(&row, known_if(node->is_measured, usage->local_bytes));
    row_add(&row, known_if(node->is_measured, usage->registers));
    row_add_share(&row, occupancy_of_node(model, node));
    row_end(&row);
}

static void write_transfer(struct database *database, const struct node *node)
{
    const struct operation *operation = &node->operation;
    struct row row = row_insert(database, "transfer_rows");
    row_add(&row, node->id);
    row_add_text(&row, direction_name(operation->variant));
    row_add_text(&row, memory_kind_name(operation->memory));
    row_add(&row, known_if(operation->bytes != 0, clamp_to_signed(operation->bytes)));
    row_add(&row, node->varies);
    row_end(&row);
}

static void write_node(struct database *database, const struct model *model,
                       const struct node *node)
{
    enum node_kind kind = node->operation.kind;
    const struct function *function = node->function;
    struct row row = row_insert(database, "node_rows");
    row_add(&row, node->id);
    row_add(&row, node->graph->id);
    row_add(&row, id_of(node->parent));
    row_add(&row, id_of(node->owner));
    row_add(&row, node->body);
    row_add_text(&row, node_kind_name(kind));
    row_add_text(&row, node_name(node));
    row_add(&row, function ? function->id : UNKNOWN);
    row_add_text(&row, node->inner_path);
    row_add(&row, node->layer);
    row_add_text(&row, node_op(node));
    row_add_text(&row, function && function->category ? function->category : node->category);
    row_add(&row, node->device);
    row_add(&row, node->target ? node->target->id : UNKNOWN);
    row_end(&row);

    if (kind == NODE_KERNEL)
        write_kernel(database, model, node);
    else if (kind == NODE_MEMCPY || kind == NODE_MEMSET || kind == NODE_ALLOC || kind == NODE_FREE)
        write_transfer(database, node);
}

static int compare_ids(const void *a, const void *b)
{
    int64_t left = (*(struct node *const *)a)->id, right = (*(struct node *const *)b)->id;
    return (left > right) - (left < right);
}

/* In order of id, which fills SQLite's pages and its cache best. */
static void write_nodes(struct database *database, struct model *model)
{
    ARRAY(struct node *) nodes = {0};
    FOR_CHANGED (node, model->changes.nodes)
        if (node->is_visible)
            APPEND(model->oom, nodes) = node;
    if (!nodes.count)
        return;
    qsort(nodes.items, nodes.count, sizeof *nodes.items, compare_ids);

    for (size_t i = 0; i < nodes.count; i++) {
        struct node *node = nodes.items[i];
        if (node->is_row_changed)
            write_node(database, model, node);
        node->is_row_changed = false;
        struct stat_row stats = node_stats(node);
        struct row row = row_insert(database, "stat_rows");
        row_add_all(&row, &stats, sizeof stats);
        row_end(&row);
    }
    free(nodes.items);
}

static void write_edge(struct database *database, const struct edge *edge)
{
    struct row row = row_insert(database, "edge_rows");
    row_add(&row, edge->key.src);
    row_add(&row, edge->key.dst);
    row_add_text(&row, edge_kind_name((enum edge_kind)edge->key.kind));
    row_add(&row, edge->graph_id);
    row_add(&row, edge->count);
    row_add(&row, edge->is_programmatic);
    row_end(&row);
}

bool structure_rows_are_pending(const struct model *model)
{
    const struct changes *changes = &model->changes;
    for (size_t i = 0; i < model->meta.count; i++)
        if (model->meta.items[i].is_changed)
            return true;
    return changes->has_diagnostics || changes->graphs || changes->functions || changes->nodes ||
           changes->edges || changes->activity_streams || changes->threads.count;
}

void structure_rows_write_start(struct database *database, struct model *model)
{
    write_meta(database, model);
    write_graph(database, model->graphs.items[0]);
}

void structure_rows_write(struct database *database, struct model *model)
{
    struct changes *changes = &model->changes;
    write_meta(database, model);
    for (size_t i = 0; changes->has_diagnostics && i < model->diagnostics.count; i++)
        if (model->diagnostics.items[i].count)
            structure_rows_write_diagnostic(database, &model->diagnostics.items[i]);
    changes->has_diagnostics = false;
    for (const struct device *device = model->devices; device; device = device->hh.next)
        write_device(database, device);
    for (size_t i = 0; i < changes->threads.count; i++)
        write_thread(database, &changes->threads.items[i]);
    changes->threads.count = 0;

    FOR_CHANGED (activity_stream, changes->activity_streams)
        write_activity_stream(database, activity_stream);
    FOR_CHANGED (graph, changes->graphs)
        write_graph(database, graph);
    FOR_CHANGED (function, changes->functions)
        write_function(database, function);
    write_nodes(database, model);
    FOR_CHANGED (edge, changes->edges) {
        if (edge->count)
            write_edge(database, edge);
        if (edge->graph_id != 0)
            free(edge);
    }
}

#include "model/outline/caption.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void caption_add(struct caption *caption, const char *format, ...)
{
    struct caption part;
    va_list values;
    va_start(values, format);
    vsnprintf(part.text, sizeof part.text, format, values);
    va_end(values);

    size_t used = strlen(caption->text);
    if (*part.text && snprintf(caption->text + used, sizeof caption->text - used, "%s%s",
                               used ? " · " : "", part.text) < 0)
        caption->text[used] = '\0';
}

static void count_add(struct caption *caption, int64_t count, const char *noun)
{
    caption_add(caption, "%s %s%s", count_text(count).text, noun, plural(count));
}

bool graph_is_nameless(const struct graph *graph)
{
    char fallback[32];
    snprintf(fallback, sizeof fallback, "graph %" PRId64, graph->id);
    return strcmp(graph->name, fallback) == 0;
}

struct caption graph_title(const struct graph *graph)
{
    struct caption title = {""};
    if (graph_is_nameless(graph))
        caption_add(&title, "%s", graph->name);
    else
        caption_add(&title, "graph %" PRId64 ": %s", graph->id, graph->name);
    return title;
}

static void replays_add(struct caption *facts, const struct graph *graph)
{
    if (graph->launch_count == 0) {
        caption_add(facts, "no replay recorded");
        return;
    }
    count_add(facts, graph->launch_count, "replay");
    int64_t replay_ns = graph_replay_ns(graph);
    if (is_known(replay_ns))
        caption_add(facts, "%s of GPU time a replay", duration_text(replay_ns).text);
}

struct caption graph_facts(const struct graph *graph)
{
    struct caption facts = {""};
    if (graph->id == 0) {
        count_add(&facts, (int64_t)graph->kernel_count, "kernel");
        if (is_known(graph->total_ns))
            caption_add(&facts, "%s of measured GPU time", duration_text(graph->total_ns).text);
        return facts;
    }
    caption_add(&facts, "%s%s", graph->failed ? "failed " : "", graph->origin);
    count_add(&facts, (int64_t)graph->kernel_count, "kernel");
    if (graph->build_count > 1)
        caption_add(&facts, "built %s times", count_text(graph->build_count).text);
    if (!graph->failed)
        replays_add(&facts, graph);
    if (graph->same_as)
        caption_add(&facts, "same as graph %" PRId64, graph->same_as->id);
    return facts;
}

struct caption graph_failure(const struct graph *graph)
{
    struct caption failure = {""};
    bool has_path = graph->error_path && *graph->error_path;
    if (graph->failed)
        caption_add(&failure, "%s%s%s", graph->error ? graph->error : "the capture failed",
                    has_path ? " in " : "", has_path ? graph->error_path : "");
    return failure;
}

/* Leaves out the trailing ones. */
static void dimensions_add(struct caption *shape, const char *noun, const int64_t size[static 3])
{
    if (!is_known(size[0]))
        return;
    if (size[2] > 1)
        caption_add(shape, "%s %" PRId64 "×%" PRId64 "×%" PRId64, noun, size[0],
                    known_or(size[1], 1), size[2]);
    else if (size[1] > 1)
        caption_add(shape, "%s %" PRId64 "×%" PRId64, noun, size[0], size[1]);
    else
        caption_add(shape, "%s %" PRId64, noun, size[0]);
}

struct caption node_shape(const struct node *node)
{
    struct caption shape = {""};
    const struct kernel *kernel = node->kernel;
    const struct transfer *transfer = node->transfer;
    if (kernel) {
        const struct function *function = kernel->function;
        if (function->src_dtype && function->dst_dtype)
            caption_add(&shape, "%.40s → %.40s", function->src_dtype, function->dst_dtype);
        dimensions_add(&shape, "grid", kernel->grid);
        dimensions_add(&shape, "block", kernel->block);
        if (kernel->cluster[0] > 1 || kernel->cluster[1] > 1 || kernel->cluster[2] > 1)
            dimensions_add(&shape, "cluster", kernel->cluster);
    } else if (transfer) {
        if (is_known(transfer->size_bytes))
            caption_add(&shape, "%s", bytes_text(transfer->size_bytes).text);
        if (transfer->memory && strcmp(transfer->memory, "device") != 0)
            caption_add(&shape, "%.40s", transfer->memory);
    }
    if ((kernel && kernel->varies) || (transfer && transfer->varies))
        caption_add(&shape, "varies");
    if (node->device > 0)
        caption_add(&shape, "device %" PRId64, node->device);
    return shape;
}

struct caption node_source(const struct node *node)
{
    struct caption source = {""};
    const struct function *function = node->kernel ? node->kernel->function : NULL;
    if (!function || !function->file)
        return source;
    const char *slash = strrchr(function->file, '/');
    const char *file = slash ? slash + 1 : function->file;
    if (is_known(function->line))
        caption_add(&source, "%.200s:%" PRId64, file, function->line);
    else
        caption_add(&source, "%s", file);
    return source;
}

static void body_title_add(struct caption *title, const struct item *item)
{
    if (strcmp(item->node->name, "if") == 0 && item->body <= 1)
        caption_add(title, item->body == 0 ? "then" : "else");
    else
        caption_add(title, "case %" PRId64, item->body);
}

/* Inside model.layers.0, model.layers.0.mlp reads mlp. */
static const char *own_name(const struct node *node)
{
    size_t length = node->parent && node_is_scope(node) ? strlen(node->parent->name) : 0;
    bool repeats_parent = length > 0 && strncmp(node->name, node->parent->name, length) == 0 &&
                          node->name[length] == '.' && node->name[length + 1] &&
                          !isdigit((unsigned char)node->name[length + 1]);
    return repeats_parent ? node->name + length + 1 : node->short_name;
}

struct caption item_title(const struct item *item)
{
    struct caption title = {""};
    const struct node *node = item->node;
    const struct node *first = node || !item->first_child ? node : item->first_child->node;
    if (node && item->kind == ITEM_BODY)
        body_title_add(&title, item);
    else if (item->repeats > 1 && !item->inferred && first)
        caption_add(&title, "%.200s … %.200s", own_name(first), own_name(item->last));
    else if (!node)
        caption_add(&title, "repeated sequence");
    else if (node->kind == NODE_GRAPH_LAUNCH && node->target)
        caption_add(&title, "replay of %s", graph_title(node->target).text);
    else
        caption_add(&title, "%s", own_name(node));
    return title;
}

struct quantity item_share_text(const struct outline *outline, const struct item *item)
{
    double share = item_share(outline, item);
    return share > 0 && share < 0.0005 ? (struct quantity){"<0.1%"} : percent_text(share);
}

struct caption item_facts(const struct item *item)
{
    if (item->kind == ITEM_WORK)
        return node_shape(item->node);
    struct caption facts = {""};
    if (!item->closed)
        return facts;
    if (item->same_as)
        caption_add(&facts, "same as %.200s", own_name(item->same_as->node));
    if (item->kernel_count > 0)
        count_add(&facts, (int64_t)item->kernel_count, "kernel");
    if (item->work_count > item->kernel_count)
        count_add(&facts, (int64_t)(item->work_count - item->kernel_count),
                  item->kernel_count > 0 ? "other node" : "node");
    if (item->work_count == 0)
        caption_add(&facts, "no GPU work");
    return facts;
}

struct caption item_repeats(const struct item *item)
{
    struct caption repeats = {""};
    if (item->repeats < 2)
        return repeats;
    caption_add(&repeats, "×%zu%s%s", item->repeats, item->chained ? " in a row" : "",
                item->inferred ? ", inferred" : "");
    struct quantity least = duration_text(item->min_mean_ns);
    struct quantity most = duration_text(item->max_mean_ns);
    if (item->partial || strcmp(least.text, most.text) == 0)
        return repeats;
    if (item->kind == ITEM_SCOPE)
        caption_add(&repeats, "%s to %s (%.200s)", least.text, most.text, own_name(item->slowest));
    else
        caption_add(&repeats, "%s to %s", least.text, most.text);
    return repeats;
}

const char *node_operation(const struct node *node)
{
    return node->op && *node->op ? node->op : node_kind_name(node->kind);
}

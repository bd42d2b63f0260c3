#include "trace/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "common/text.h"

const char *node_scope_path(const struct node *node)
{
    return node->inner_path ? node->inner_path : node->path;
}

const char *layer_pattern(const struct node *node, struct arena *arena)
{
    const char *path = node_scope_path(node);

    const struct node *layer = node;
    while (layer && layer->kind != NODE_LAYER)
        layer = layer->parent;
    if (!layer)
        return path;

    size_t index_end = strlen(layer->name);
    while (index_end > 0 && !is_digit(layer->name[index_end - 1]))
        index_end--;
    size_t index_start = index_end;
    while (index_start > 0 && is_digit(layer->name[index_start - 1]))
        index_start--;

    char *pattern = arena_text(arena, path), *end = pattern;
    while (*path) {
        if (index_end > 0 && !strncmp(path, layer->name, index_end) && !is_digit(path[index_end])) {
            memcpy(end, path, index_start);
            end += index_start;
            *end++ = '*';
            path += index_end;
        } else {
            *end++ = *path++;
        }
    }
    *end = '\0';
    return pattern;
}

const char *layer_list(int64_t *layers, size_t count, struct arena *arena)
{
    qsort(layers, count, sizeof *layers, integer_compare);
    char *text = arena_array(arena, count + 1, sizeof ", -9223372036854775807");
    char *end = text;
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && (uint64_t)layers[last + 1] - (uint64_t)layers[last] <= 1)
            last++;
        end += sprintf(end, "%s%" PRId64, first ? ", " : "", layers[first]);
        if (layers[last] != layers[first])
            end += sprintf(end, "-%" PRId64, layers[last]);
    }
    return text;
}

const char *brick_name(const struct node *brick)
{
    for (const struct node *layer = brick->parent; layer; layer = layer->parent) {
        size_t length = strlen(layer->name);
        if (layer->kind != NODE_LAYER || strncmp(brick->name, layer->name, length) != 0)
            continue;
        const char *rest = brick->name + length;
        size_t separators = strspn(rest, "./:_- ");
        if (separators > 0 && rest[separators])
            return rest + separators;
    }
    return brick->name;
}

const char *node_operation(const struct node *node)
{
    return node->op && *node->op ? node->op : node_kind_name(node->kind);
}

/* Leaves out the trailing ones. */
static void dimensions_add(struct strbuf *shape, const char *noun, const int64_t size[static 3])
{
    if (!is_known(size[0]))
        return;
    if (size[2] > 1)
        strbuf_join(shape, "%s %" PRId64 "×%" PRId64 "×%" PRId64, noun, size[0],
                    known_or(size[1], 1), size[2]);
    else if (size[1] > 1)
        strbuf_join(shape, "%s %" PRId64 "×%" PRId64, noun, size[0], size[1]);
    else
        strbuf_join(shape, "%s %" PRId64, noun, size[0]);
}

struct strbuf node_shape(const struct node *node)
{
    struct strbuf shape = {""};
    const struct kernel *kernel = node->kernel;
    const struct transfer *transfer = node->transfer;
    if (kernel) {
        struct cast cast = node_cast(node);
        if (cast.src_dtype && cast.dst_dtype)
            strbuf_join(&shape, "%.40s → %.40s", cast.src_dtype, cast.dst_dtype);
        dimensions_add(&shape, "grid", kernel->grid);
        dimensions_add(&shape, "block", kernel->block);
        if (kernel->cluster[0] > 1 || kernel->cluster[1] > 1 || kernel->cluster[2] > 1)
            dimensions_add(&shape, "cluster", kernel->cluster);
    } else if (transfer) {
        if (is_known(transfer->size_bytes))
            strbuf_join(&shape, "%s", bytes_text(transfer->size_bytes).text);
        if (transfer->memory && strcmp(transfer->memory, "device") != 0)
            strbuf_join(&shape, "%.40s", transfer->memory);
    }
    if ((kernel && kernel->varies) || (transfer && transfer->varies))
        strbuf_join(&shape, "varies");
    if (node->device > 0)
        strbuf_join(&shape, "device %" PRId64, node->device);
    return shape;
}

struct strbuf node_source(const struct node *node)
{
    struct strbuf source = {""};
    const struct function *function = node->kernel ? node->kernel->function : NULL;
    if (!function || !function->file)
        return source;
    const char *slash = strrchr(function->file, '/');
    const char *file = slash ? slash + 1 : function->file;
    if (is_known(function->line))
        strbuf_join(&source, "%.200s:%" PRId64, file, function->line);
    else
        strbuf_join(&source, "%s", file);
    return source;
}

bool graph_is_nameless(const struct graph *graph)
{
    char fallback[32];
    snprintf(fallback, sizeof fallback, "graph %" PRId64, graph->id);
    return strcmp(graph->name, fallback) == 0;
}

struct strbuf graph_title(const struct graph *graph)
{
    struct strbuf title = {""};
    if (graph_is_nameless(graph))
        strbuf_join(&title, "%s", graph->name);
    else
        strbuf_join(&title, "graph %" PRId64 ": %s", graph->id, graph->name);
    return title;
}

struct strbuf graph_marked_title(const struct graph *graph)
{
    struct strbuf title = graph_title(graph);
    if (graph->mark && graph_is_nameless(graph))
        strbuf_add(&title, " (%s)", graph->mark);
    return title;
}

struct strbuf graph_failure(const struct graph *graph)
{
    struct strbuf failure = {""};
    bool has_path = graph->error_path && *graph->error_path;
    if (graph->failed)
        strbuf_join(&failure, "%s%s%s", graph->error ? graph->error : "the capture failed",
                    has_path ? " in " : "", has_path ? graph->error_path : "");
    return failure;
}

const char *node_own_name(const struct node *node)
{
    size_t length = node->parent && node_is_scope(node) ? strlen(node->parent->name) : 0;
    bool repeats_parent = length > 0 && strncmp(node->name, node->parent->name, length) == 0 &&
                          node->name[length] == '.' && node->name[length + 1] &&
                          !isdigit((unsigned char)node->name[length + 1]);
    return repeats_parent ? node->name + length + 1 : node->short_name;
}

bool path_is_within(const char *path, const char *outer)
{
    size_t length = strlen(outer);
    return strncmp(path, outer, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

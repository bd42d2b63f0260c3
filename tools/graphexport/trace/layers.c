#include "trace/layers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *node_scope_path(const struct node *node)
{
    return node->inner_path ? node->inner_path : node->path;
}

static bool is_digit(char character)
{
    return isdigit((unsigned char)character);
}

char *layer_pattern(const struct node *node)
{
    const char *path = node_scope_path(node);
    char *pattern = memory_text(path);
    const struct node *layer = node;
    while (layer && layer->kind != NODE_LAYER)
        layer = layer->parent;
    if (!layer)
        return pattern;

    size_t index_end = strlen(layer->name);
    while (index_end > 0 && !is_digit(layer->name[index_end - 1]))
        index_end--;
    size_t index_start = index_end;
    while (index_start > 0 && is_digit(layer->name[index_start - 1]))
        index_start--;

    char *end = pattern;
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

static int by_value(const void *left_item, const void *right_item)
{
    int64_t left = *(const int64_t *)left_item;
    int64_t right = *(const int64_t *)right_item;
    return (left > right) - (left < right);
}

char *layer_list(int64_t *layers, size_t count)
{
    qsort(layers, count, sizeof *layers, by_value);
    char *text = memory_array(count + 1, sizeof ", -9223372036854775807");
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

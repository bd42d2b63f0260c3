#include "trace/brick_name.h"

#include <string.h>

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

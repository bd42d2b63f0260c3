#include "trace/signature.h"

#include "base/hash.h"
#include "common/text.h"

#include <ctype.h>

/* A C++ kernel has parameters, and the numbers in a library's names are tile sizes. */
static bool is_generated(const char *name)
{
    return (starts_with(name, "triton_") || starts_with(name, "wrapped_") ||
            strstr(name, "fusion")) &&
           !strchr(name, '(');
}

uint64_t work_identity(const struct node *node)
{
    const char *name = node->name;
    size_t length = strlen(name), stem = length;
    while (stem > 0 && isdigit((unsigned char)name[stem - 1]))
        stem--;
    bool has_serial = node->kernel && stem > 0 && stem < length && strchr("_.", name[stem - 1]) &&
                      is_generated(name);
    return hash_bytes(node->kind, name, has_serial ? stem - 1 : length);
}

bool work_shape_varies(const struct node *node)
{
    return node->kernel ? node->kernel->varies : node->transfer && node->transfer->varies;
}

uint64_t work_shape(const struct node *node)
{
    const struct kernel *kernel = node->kernel;
    if (work_shape_varies(node) || (!kernel && !node->transfer))
        return 0;
    if (!kernel)
        return hash_number(0, (uint64_t)node->transfer->size_bytes);

    struct {
        int64_t grid[3], block[3], cluster[3], shared_bytes;
    } shape = {.shared_bytes = known_or(kernel->dynamic_shared_bytes, 0)};
    for (int axis = 0; axis < 3; axis++) {
        shape.grid[axis] = kernel->grid[axis];
        shape.block[axis] = kernel->block[axis];
        shape.cluster[axis] = kernel->cluster[axis] > 1 ? kernel->cluster[axis] : 1;
    }
    return hash_bytes(0, &shape, sizeof shape);
}

/* Cuts the names of a table's column to its width, so that no two of them look the same. */
#ifndef GRAPHEXPORT_REPORT_CUT_NAMES_H
#define GRAPHEXPORT_REPORT_CUT_NAMES_H

#include "base/memory.h"

/* Starts zeroed. */
struct cut_names {
    struct cut_name *items;
    size_t count, capacity;
    struct arena arena;
};

/* `name` is borrowed, and may repeat. */
void cut_names_add(struct cut_names *names, const char *name);

/* A name keeps its start, and its end or else the place where it differs from its most similar
 * neighbour. Names that look the same even so are numbered. `width` is at least 16. */
void cut_names_fit(struct cut_names *names, size_t width);

/* `name` itself unless it was added and is too wide. */
const char *cut_names_find(const struct cut_names *names, const char *name);

void cut_names_free(struct cut_names *names);

#endif

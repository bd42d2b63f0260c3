/* Runs Graphviz's `dot`, found through PATH. */
#ifndef GRAPHEXPORT_EXPORT_DOT_GRAPHVIZ_H
#define GRAPHEXPORT_EXPORT_DOT_GRAPHVIZ_H

#include "base/error.h"

#include <stddef.h>

/* Lays out `source` and returns it in `format`, such as "svg" or "json". NULL on failure. The
 * caller frees the result, which has a NUL behind its `*size` bytes. */
char *graphviz_render(const char *source, const char *format, size_t *size, struct error *err);

#endif

/* Runs Graphviz's `dot`, found through PATH. */
#ifndef GRAPHEXPORT_EXPORT_DOT_GRAPHVIZ_H
#define GRAPHEXPORT_EXPORT_DOT_GRAPHVIZ_H

#include "base/error.h"

/* Lays out `source` and returns it in `format`, such as "svg" or "json". NULL on failure. The
 * caller frees the result. */
char *graphviz_render(const char *source, const char *format, struct error *err);

#endif

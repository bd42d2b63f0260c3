/* The layouts of a page's pictures. Graphviz is given bare boxes of one size and no names, so all
 * pictures of one shape share a layout, and one run of dot computes them all. */
#ifndef GRAPHEXPORT_EXPORT_HTML_LAYOUTS_H
#define GRAPHEXPORT_EXPORT_HTML_LAYOUTS_H

#include "base/error.h"
#include "base/json.h"

/* Starts zeroed. */
struct layouts {
    json_t *indexes; /* from a digraph's text to its index, in the order of those */
    size_t cost;     /* boxes and edges of them all */
};

/* The index of the layout of `digraph`, which names its boxes b<index> and its clusters
 * cluster<index>, and has an edge's index as its id. UNKNOWN if dot has enough to do already. */
int64_t layouts_request(struct layouts *layouts, const char *digraph, size_t cost);

/* A new array of objects, with `bounds` and, by index, `boxes`, `clusters` and `edges`, in the
 * notation of Graphviz's bb and pos attributes. NULL on failure. */
json_t *layouts_compute(const struct layouts *layouts, struct error *err);

void layouts_free(struct layouts *layouts);

#endif

/* One picture of the page: some boxes of a folded outline, with the clusters around them and the
 * edges between them. */
#ifndef GRAPHEXPORT_EXPORT_HTML_DIAGRAM_H
#define GRAPHEXPORT_EXPORT_HTML_DIAGRAM_H

#include "export/html/layouts.h"
#include "model/outline/outline.h"

enum {
    DIAGRAM_MAX_BOXES = 96
};

struct diagram_arrow {
    const struct item *src, *dst; /* boxes, or owners that are open */
    const struct edge *edge;      /* the first of those that it stands for */
};

struct diagram {
    const struct item *focus;        /* all boxes lie under it */
    const struct item *const *boxes; /* depth first */
    size_t box_count;
    const struct diagram_arrow *arrows;
    size_t arrow_count;
};

/* A new object: `layout`, an index or null; `boxes` and `clusters`, each an array of [serial,
 * repeats, inferred], with a null serial for a repeated sequence; `edges`, of [kind, programmatic].
 */
json_t *diagram_json(const struct diagram *diagram, struct layouts *layouts);

#endif

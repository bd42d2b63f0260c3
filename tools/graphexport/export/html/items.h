/* A graph's tree of scopes, owners and work, for model.js. */
#ifndef GRAPHEXPORT_EXPORT_HTML_ITEMS_H
#define GRAPHEXPORT_EXPORT_HTML_ITEMS_H

#include "export/html/durations.h"
#include "model/outline/outline.h"

/* A new array with a row for each item, by serial. `plain` gives each item's own figures. `folded`,
 * the same outline folded, gives the item that it was folded into, whose description it shares. */
json_t *items_json(const struct outline *plain, const struct outline *folded,
                   const struct durations *durations);

#endif

/* What timeline.js draws: the typical step of each of the main kinds, with the host's side of it
 * and the cause of each gap, the typical replay of each graph that none of those holds, and the
 * slowest steps. */
#ifndef GRAPHEXPORT_EXPORT_HTML_TIMELINE_H
#define GRAPHEXPORT_EXPORT_HTML_TIMELINE_H

#include "base/json.h"
#include "model/step/node_times.h"

/* A new array, the chosen kind's first. Each has a `kind` or a `graph_id`. Where there is nothing
 * to draw, or something with a flaw, its `remark` says why. */
json_t *timelines_json(const struct node_times *times, const struct selection *selection);

#endif

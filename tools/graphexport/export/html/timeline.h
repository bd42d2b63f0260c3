/* One typical replay of a CUDA graph, or one step of the eager graph, for timeline.js. */
#ifndef GRAPHEXPORT_EXPORT_HTML_TIMELINE_H
#define GRAPHEXPORT_EXPORT_HTML_TIMELINE_H

#include "base/json.h"
#include "model/step/step.h"

/* What the timelines of one trace have taken so far. Starts zeroed. */
struct timeline_budget {
    size_t timelines, executions;
};

/* A new object. Where there is no timeline, or one with a flaw, its `remark` says why. */
json_t *timeline_json(const struct step *program_step, const struct graph *graph,
                      struct timeline_budget *budget);

#endif

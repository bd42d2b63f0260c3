/* The typical replay of a CUDA graph, or for the eager graph the typical step, for timeline.js. */
#ifndef GRAPHEXPORT_EXPORT_HTML_TIMELINE_H
#define GRAPHEXPORT_EXPORT_HTML_TIMELINE_H

#include "base/json.h"
#include "model/step/steps.h"

/* What the timelines of one trace have taken so far. Starts zeroed. */
struct timeline_budget {
    size_t timelines, executions;
};

/* A new object. Where there is no timeline, or one with a flaw, its `remark` says why. */
json_t *timeline_json(const struct steps *steps, const struct graph *graph,
                      struct timeline_budget *budget);

#endif

/* Gives a loaded trace the layers that none of its ranges makes. README.md has the method. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_LAYERS_H
#define GRAPHEXPORT_MODEL_LAYERS_LAYERS_H

#include "trace/trace.h"

enum {
    MAX_LAYERED_EAGER_RUNS =
        4 * 1000 * 1000 /* that a report, or `record`, reads for their layers */
};

/* Ends all pointers to the trace's nodes. After a failure, the trace is fit only to be closed. */
bool layers_add(struct trace *trace, int64_t max_eager_runs, struct error *err);

/* trace_open(), and then the layers, which is how every report opens a trace. NULL on failure. */
struct trace *trace_open_with_layers(const char *path, struct error *err);

#endif

/* Gives a loaded trace the layers that none of its ranges makes. README.md has the method. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_LAYERS_H
#define GRAPHEXPORT_MODEL_LAYERS_LAYERS_H

#include "trace/trace.h"

/* trace_open(), and then the layers, which is how every report opens a trace. NULL on failure. */
struct trace *trace_open_with_layers(const char *path, struct error *err);

#endif

/* A layer whose own range never opens, as when a server calls its modules one by one. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_IMPLIED_H
#define GRAPHEXPORT_MODEL_LAYERS_IMPLIED_H

#include "trace/trace.h"

/* Puts each scope such as "layers.3.mlp" that lies in no layer under a layer "layers.3". */
bool implied_layers_add(struct trace *trace, struct error *err);

#endif

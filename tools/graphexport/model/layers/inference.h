/* Finds layers in each step that names none, and makes them scopes of the trace. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_INFERENCE_H
#define GRAPHEXPORT_MODEL_LAYERS_INFERENCE_H

#include "trace/trace.h"

bool layers_infer(struct trace *trace, struct error *err);

#endif

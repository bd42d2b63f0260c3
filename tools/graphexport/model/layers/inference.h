/* Finds layers in each step that names none, and makes them scopes of the trace. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_INFERENCE_H
#define GRAPHEXPORT_MODEL_LAYERS_INFERENCE_H

#include "trace/trace.h"

/* Layers in eager work take a reading of all of it. If there are more than `max_eager_runs`, that
 * work gets none, and `*is_cut_short` tells whether its steps had some. */
bool layers_infer(struct trace *trace, int64_t max_eager_runs, bool *is_cut_short,
                  struct error *err);

#endif

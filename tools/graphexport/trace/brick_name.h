/* The name that a brick has in every layer. */
#ifndef GRAPHEXPORT_TRACE_BRICK_NAME_H
#define GRAPHEXPORT_TRACE_BRICK_NAME_H

#include "trace/trace.h"

/* Its name, less its layer's at the front: "mlp.up_proj" for "model.layers.3.mlp.up_proj". */
const char *brick_name(const struct node *brick);

#endif

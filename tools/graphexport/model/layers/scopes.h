/* Makes the scopes of inferred layers, and puts each piece under its own. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_SCOPES_H
#define GRAPHEXPORT_MODEL_LAYERS_SCOPES_H

#include "model/layers/pieces.h"
#include "trace/edit.h"

/* A node or a scope that lies in one layer moves there and keeps its id. One that spans layers gets
 * a copy in each, and stays for what is left of it. Sets each piece's `result`. */
void layer_scopes_add(struct trace_edit *edit, struct pieces *pieces);

#endif

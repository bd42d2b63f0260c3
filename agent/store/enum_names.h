/* How the trace spells the model's kinds. NULL stands for unknown. */
#ifndef AGENT_STORE_ENUM_NAMES_H
#define AGENT_STORE_ENUM_NAMES_H

#include "model/model.h"

extern const char *const edge_kind_names[], *const graph_origin_names[], *const memory_kind_names[];

const char *direction_name(enum variant variant);

/* NULL for a node that has its function's name. */
const char *node_name(const struct node *node);
const char *node_op(const struct node *node);

#endif

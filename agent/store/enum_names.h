/* How the trace spells the model's kinds. NULL stands for unknown. */
#ifndef AGENT_STORE_ENUM_NAMES_H
#define AGENT_STORE_ENUM_NAMES_H

#include "model/model.h"

const char *edge_kind_name(enum edge_kind kind);
const char *graph_origin_name(enum graph_origin origin);
const char *direction_name(enum variant variant);
const char *memory_kind_name(enum memory_kind memory);

/* NULL for a node that has its function's name. */
const char *node_name(const struct node *node);
const char *node_op(const struct node *node);

#endif

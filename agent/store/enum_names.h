/* How the trace spells the model's kinds. NULL stands for unknown. */
#ifndef AGENT_STORE_ENUM_NAMES_H
#define AGENT_STORE_ENUM_NAMES_H

#include "model/model.h"

const char *spell_node_kind(enum node_kind kind);
const char *spell_edge_kind(enum edge_kind kind);
const char *spell_graph_origin(enum graph_origin origin);
const char *spell_direction(enum variant variant);
const char *spell_memory(enum memory_kind memory);

/* NULL for a node that has its function's name. */
const char *spell_name(const struct node *node);
const char *spell_op(const struct node *node);

#endif

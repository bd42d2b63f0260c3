/* What the hooks for CUDA graphs export. */
#ifndef AGENT_SOURCE_CUPTI_HOOKS_GRAPH_HOOKS_H
#define AGENT_SOURCE_CUPTI_HOOKS_GRAPH_HOOKS_H

#include "source/cupti/api_call.h"

enum {
    RESOURCE_GRAPH_NODE_UPDATED = 22, /* 12.x headers lack it */
    FIRST_CUPTI_WITH_UPDATES = 130000,
};

void graphs_on_resource(CUpti_CallbackId id, const CUpti_GraphData *data);

/* A call that is forbidden during a capture breaks it. */
void capture_note_failed_call(const struct api_call *call);

/* Whether CUPTI says which nodes an update changed. */
void graph_exec_hooks_expect_node_updates(bool is_expected);

#endif

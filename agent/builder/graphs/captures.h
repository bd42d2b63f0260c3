/* The program's graphs before they become executables: under which scopes their nodes were made,
 * and how their captures went. */
#ifndef AGENT_BUILDER_GRAPHS_CAPTURES_H
#define AGENT_BUILDER_GRAPHS_CAPTURES_H

#include "builder/graphs/versions.h"
#include "builder/state/streams.h"

struct captures *captures_new(void);

void captures_add_node(struct model *model, uint64_t handle, struct scope_run *run);
void captures_clone_node(struct model *model, uint64_t handle, uint64_t original);
void captures_remove_node(struct model *model, uint64_t handle);

/* The run in which the node was made, with a reference for the caller. */
struct scope_run *captures_hold_run(struct model *model, uint64_t handle);

/* After lost events: any handle may now be another node's. */
void captures_forget_nodes(struct model *model);

bool capture_is_open(const struct model *model, uint64_t capture);

void captures_begin(struct model *model, struct thread *thread, const struct event *event);
void captures_break(struct model *model, struct thread *thread, const struct event *event);
void captures_end(struct model *model, struct thread *thread, const struct event *event);
void captures_fail(struct model *model, struct thread *thread, const struct event *event);

/* Where the graph came from. It now lives on in an executable, a copy or a parent. */
struct provenance captures_use_graph(struct model *model, uint64_t handle);
void captures_copy_graph(struct model *model, uint64_t copy, uint64_t original);

/* A captured graph that was never used is stored when it is destroyed, or at the end. */
void captures_remove_graph(struct model *model, uint64_t handle);
void captures_finish(struct model *model);

#endif

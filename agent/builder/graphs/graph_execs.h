/* Instantiated graphs: what each one holds now, and which slot a record's node id means. */
#ifndef AGENT_BUILDER_GRAPHS_GRAPH_EXECS_H
#define AGENT_BUILDER_GRAPHS_GRAPH_EXECS_H

#include "builder/graphs/versions.h"

struct node_by_key {
    uint64_t key;
    uint32_t index;
};

struct graph_exec {
    uint64_t key;      /* its handle */
    size_t references; /* the program's, and one for each replay whose records may still come */
    struct resolved_graph *resolved;
    struct node_by_key *ids, *handles; /* sorted */
    size_t id_count;

    bool has_changed; /* since it was instantiated */

    struct version_set version_set;
    struct graph *version; /* NULL if it was folded */
    bool is_edited;        /* the version is stale */
    struct node *scope;    /* open at the last edit */

    struct conditionals *conditionals; /* for loops.c; NULL unless it has conditionals */
    UT_hash_handle hh;
};

struct graph_execs *graph_execs_new(void);

void graph_execs_instantiate(struct model *model, struct node *scope, const struct event *event);
void graph_execs_update(struct model *model, struct node *scope, const struct event *event);
void graph_execs_change_node(struct model *model, struct node *scope, const struct event *event);
void graph_execs_switch_node(struct model *model, const struct event *event);
void graph_execs_destroy(struct model *model, uint64_t handle);

/* After lost events: any executable may have changed. */
void graph_execs_forget(struct model *model);

/* For a launch: with its version up to date, and a reference for the caller. NULL if unknown. */
struct graph_exec *graph_exec_hold(struct model *model, uint64_t handle);
void graph_exec_release(struct model *model, struct graph_exec *exec);

/* NO_INDEX if the id is none of its nodes'. */
uint32_t graph_exec_node_index(const struct graph_exec *exec, uint64_t id);

#endif

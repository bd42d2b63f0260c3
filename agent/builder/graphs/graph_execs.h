/* Instantiated graphs: what each one holds now, and which slot a record's node id means. */
#ifndef AGENT_BUILDER_GRAPHS_GRAPH_EXECS_H
#define AGENT_BUILDER_GRAPHS_GRAPH_EXECS_H

#include "builder/graphs/versions.h"

struct slot_name {
    uint64_t name;
    uint32_t slot;
};

struct executable {
    uint64_t key;      /* its handle */
    size_t references; /* the program's, and one for each replay whose records may still come */
    struct plan *plan;
    struct slot_name *ids, *handles; /* sorted */
    size_t id_count;

    bool has_changed; /* since it was instantiated */

    struct holder holder;
    struct graph *version; /* NULL if it was folded */
    bool is_edited;        /* the version is stale */
    struct node *scope;    /* open at the last edit */

    struct loops *loops; /* for loops.c; NULL unless it has conditionals */
    UT_hash_handle hh;
};

struct executables *executables_new(void);

void executables_instantiate(struct model *model, struct node *scope, const struct event *event);
void executables_update(struct model *model, struct node *scope, const struct event *event);
void executables_change_node(struct model *model, struct node *scope, const struct event *event);
void executables_switch_node(struct model *model, const struct event *event);
void executables_destroy(struct model *model, uint64_t handle);

/* After lost events: any executable may have changed. */
void executables_forget(struct model *model);

/* For a launch: with its version up to date, and a reference for the caller. NULL if unknown. */
struct executable *executable_hold(struct model *model, uint64_t handle);
void executable_release(struct model *model, struct executable *executable);

/* NO_INDEX if the id is none of its nodes'. */
uint32_t executable_slot(const struct executable *executable, uint64_t id);

#endif

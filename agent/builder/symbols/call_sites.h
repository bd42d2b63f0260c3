/* Host call sites, for --stacks: `function` nodes and the `calls` edges that lead from the
 * outermost of them to a piece of work. A function has a node for each line that it calls from,
 * each chain of callers and each graph. */
#ifndef AGENT_BUILDER_SYMBOLS_CALL_SITES_H
#define AGENT_BUILDER_SYMBOLS_CALL_SITES_H

#include "builder/state/thread.h"
#include "model/model.h"

/* One frame of a stack. Its strings are interned; all but `function` may be unknown. */
struct stack_frame {
    struct call_site *caller;
    const char *function, *file, *object;
    int64_t line;
};

struct call_site_row {
    int64_t node_id;
    const struct stack_frame *frame;
};

struct call_sites {
    ARRAY(struct call_site_row) rows; /* for the store to write and reset */

    struct call_site *tree;
    struct last_event *last_events;
    struct node_caller *node_callers;
    struct host_address *addresses;
    struct host_symbols *symbols;
};

struct call_sites *call_sites_new(void);

/* Takes each event before the builder does. A stack belongs to its thread's last event. */
void call_sites_observe(struct model *model, struct thread *thread, const struct event *event);

/* Who created the node of a device graph that has this handle; NULL if unknown. */
struct call_site *call_site_of_handle(const struct model *model, uint64_t handle);

/* Gives `work` this caller, which may be NULL, unless it has one. */
void call_sites_attach(struct model *model, struct node *work, struct call_site *caller);

/* The thread's current event is a run of this node of graph 0. Call it before the run counts. */
void call_sites_note_run(struct model *model, struct thread *thread, struct node *work);

#endif

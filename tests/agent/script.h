/* Feeds made-up events to a builder, for the cases that no recording has. */
#ifndef TESTS_AGENT_SCRIPT_H
#define TESTS_AGENT_SCRIPT_H

#include "builder/builder.h"
#include "event/graph_desc.h"

enum {
    STREAM = 0x100,
    GRAPH_EXEC = 0x200,
    MAX_SKETCH_NODES = 8,
    MAX_SCRIPT_THREADS = 4
};

/* A kernel of a graph, named by a letter that is also its scope's name. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): tests fill it by position */
struct sketch_node {
    char name;
    const char *after; /* its dependencies' names, in order */
    uint32_t grid;
    uint32_t bytes; /* if not 0, it is a copy instead */
};

extern struct model *model;
extern struct builder *builder;

void script_begin(uint64_t max_nodes);

/* Later events come from this thread, which the system calls `name`. A script begins on thread 0.
 */
void script_switch_to(int thread, const char *name);

void script_send(struct event event, const void *tail, size_t tail_bytes);
void script_wait(int64_t duration_ns);

/* Waits, tells that all records so far have been flushed, and lets the builder advance. */
void script_flush_after(int64_t duration_ns);

void script_push(const char *name);
void script_pop(void);
void script_launch(const char *symbol, uint32_t correlation_id);
void script_replay(uint32_t correlation_id);

/* Sends EVENT_INSTANTIATED or EVENT_UPDATED for nodes that end with a name of 0. Each runs the
 * kernel "k". An instantiation gives the nodes the ids 1, 2, ... */
void script_build(enum event_kind kind, const struct sketch_node *nodes);

/* `graph_node` is 0 for eager work. */
void script_record(const char *symbol, uint32_t correlation_id, uint64_t graph_node,
                   int64_t start_ns, int64_t end_ns);

/* Drops the rows, as a store would. */
void script_commit(void);
void script_finish(void);

/* The one node of that graph, other than a scope, directly under `path`. */
const struct node *script_work_under(int64_t graph_id, const char *path);
int64_t script_diagnosed(enum diagnostic code);

#endif

/* What the builder knows of one of the program's threads. */
#ifndef AGENT_BUILDER_STATE_THREAD_H
#define AGENT_BUILDER_STATE_THREAD_H

#include "builder/state/vector_clock.h"

struct thread {
    int64_t tid;
    uint64_t serial;  /* never reused, as a tid is */
    int64_t row_id;   /* 0 until it has a row */
    const char *name; /* as last stored */

    /* For scopes.c. */
    struct range *ranges; /* open, oldest first */
    size_t range_count;
    size_t untracked_pushes; /* open beyond all that is kept */
    const char *last_closed;
    struct thread *prev, *next;

    /* For streams.c. */
    struct vector_clock finished; /* work that the thread has waited for */
    struct node *sync_node;       /* where it last did */
    int64_t sync_execution_id;    /* the last id at that time */
    bool has_launched_since_sync;
};

#endif

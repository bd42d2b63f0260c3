/* A launch whose records may still come. */
#ifndef AGENT_BUILDER_LAUNCHES_PENDING_LAUNCH_H
#define AGENT_BUILDER_LAUNCHES_PENDING_LAUNCH_H

#include "builder/graphs/graph_execs.h"

struct replay {
    struct launch_row row;
    struct executable *executable; /* held; NULL if unknown */
    struct graph *graph;           /* the version at the launch; NULL if unknown or folded */
    int64_t summed_ns;             /* UNKNOWN until something is measured */
    struct interval anchor;        /* of the work that carried the launch's id; likewise */
    int64_t reserved_ids, used_ids;
    bool is_summed_up, is_changed;
    struct flight *flight;
    struct replay *changed_prev, *changed_next;
    struct replay *prev, *next; /* of an executable with conditionals */
};

struct flight {
    uint32_t key; /* the correlation id */
    int64_t epoch, launched_ns;
    struct node *node; /* the work, or the graph_launch */
    uint32_t expected, received;
    bool is_settled;     /* the records that it is sure to get have come */
    struct shelf *shelf; /* where it is kept from then on */
    size_t weight;       /* of all that it keeps in memory, in flights */

    /* Of eager work. */
    int64_t execution_id, scope_run_id, bytes;
    uint64_t stream_serial;
    bool has_row;

    struct replay *replay; /* NULL for eager work */
    struct flight *prev, *next;
    UT_hash_handle hh;
};

#endif

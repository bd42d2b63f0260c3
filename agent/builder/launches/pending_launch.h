/* A launch whose records may still come. */
#ifndef AGENT_BUILDER_LAUNCHES_PENDING_LAUNCH_H
#define AGENT_BUILDER_LAUNCHES_PENDING_LAUNCH_H

#include "builder/graphs/graph_execs.h"

struct replay_size {
    uint32_t index;
    uint64_t bytes;
};

struct replay {
    struct launch_row row;
    struct graph_exec *exec;            /* holds a reference; NULL if unknown */
    struct graph *graph;                /* the version at the launch; NULL if unknown or folded */
    int64_t summed_ns;                  /* UNKNOWN until something is measured */
    struct interval unconditional_span; /* of its unconditional records; likewise */
    int64_t reserved_ids, used_ids;
    uint32_t stream;                 /* as its latest record names it */
    ARRAY(struct replay_size) sizes; /* of the nodes that differed from `graph`'s, by index */
    ARRAY(uint32_t) untimed_nodes;   /* the indexes of those whose records had no times */
    ARRAY(uint32_t) awaited_copies;  /* indexes too; see missing_copies.h */
    bool is_summed_up, is_changed;
    struct pending_launch *pending;
    struct replay *changed_prev, *changed_next;

    /* Among the replays that launch graphs; launcher_prev is NULL in any other. */
    struct replay *launcher_prev, *launcher_next;
    int64_t paused_ns; /* when recording was next paused, or INT64_MAX */

    /* Among the replays of a graph exec with conditionals. */
    int64_t serial;
    bool is_open; /* see graph_open_replay() */
    struct replay *prev, *next;
};

/* Later launches of its graph exec may overwrite the ends in such a replay's records. */
static inline bool replay_discards_records(const struct replay *replay)
{
    return replay && (replay->row.detail == DETAIL_COUNTED || replay->row.detail == DETAIL_NONE);
}

struct pending_launch {
    uint32_t key; /* the correlation id */
    int64_t epoch, launched_ns;
    struct node *node; /* the work, or the graph_launch; NULL in a pause */
    uint32_t expected, received;
    bool is_complete;           /* all expected records have come, or never will */
    struct complete_fifo *fifo; /* where it is kept once complete */
    size_t cost;                /* the memory that it keeps alive, in units of one pending launch */

    bool has_untimed_record;
    int64_t execution_id; /* a replay's first */
    uint64_t stream_serial;

    /* Of eager work. */
    int64_t scope_run_id, bytes;
    int64_t id_count; /* reserved from execution_id on, for a copy that may give several records */
    struct node *last_node; /* of its latest record */
    bool has_row, is_batch, may_be_peer_copy;

    struct replay *replay; /* NULL for eager work */
    struct pending_launch *prev, *next;
    UT_hash_handle hh;
};

#endif

/* A builder's state. Each part belongs to the file named beside it, which defines the part's types.
 */
#ifndef AGENT_BUILDER_STATE_STATE_H
#define AGENT_BUILDER_STATE_STATE_H

#include "model/model.h"

struct builder_options {
    struct naming *naming; /* borrowed */
    bool wants_lines;      /* keep the line tables, PTX and PC samples of the kernels that run */
    bool has_windows;      /* recording comes in windows, between which the tracer may leave */
    bool wants_stacks;     /* make call sites of each EVENT_STACK */
    const struct dwarf_plugin *dwarf_plugin; /* names native frames; may be NULL */
    bool launches_come_first;                /* so a record need not wait for its launch */
};

struct builder {
    struct model *model;
    struct oom_guard *oom; /* the model's */
    struct builder_options options;
    bool is_recording, was_paused;
    bool has_work, has_ranges;
    bool are_peer_records_off;    /* see launches/missing_copies.h */
    int64_t cleared_execution_id; /* the last id before the latest EVENT_CLEAR or window */

    struct streams { /* state/streams.c */
        struct stream *table;
        struct context *contexts;
        uint64_t serial;
    } streams;

    struct functions { /* symbols/functions.c */
        struct function *by_symbol;
        int64_t count;
    } functions;
    struct kernel_identity { /* symbols/kernel_identity.c */
        struct module_index {
            struct module_list *by_id, *by_kernel;
        } modules;
        struct image *images;
        struct module *held_modules; /* with a blob; oldest first, as are the images */
        struct image *held_images;
        struct handle *handles, *unowned_handles;
        uint64_t image_count;
        size_t held_bytes;
        bool has_started_late;
        bool has_missed_module; /* so an unclaimed module may not be the only candidate */
    } kernel_identity;
    struct line_info { /* symbols/line_info.c */
        struct known_ptx *known_ptx;
        struct sampled_symbol *sampled_symbols;
    } line_info;
    struct call_sites { /* symbols/call_sites.c */
        struct call_site *tree;
        struct node_caller *node_callers;
    } call_sites;
    struct host_address *host_addresses; /* symbols/frames.c */
    struct host_symbols *host_symbols;   /* symbols/frames.c */

    struct scopes { /* scopes/scopes.c */
        struct thread *threads;
        uint64_t thread_serial;
        struct thread_name *early_names; /* of threads that have sent no event yet */
        struct range *started;           /* open start/end ranges, oldest first */
        struct name_pair *interleaved;   /* start/end ranges that have overlapped without nesting */
    } scopes;
    struct scope_entry *scope_tree;   /* scopes/scope_tree.c */
    struct eager_group *eager_groups; /* scopes/eager_nodes.c */
    struct operator_calls {           /* scopes/operator_calls.c */
        uint64_t serial, node_keys;
        bool has_ranges; /* some scope run has had a call */
    } operator_calls;

    struct captures { /* graphs/captures.c */
        struct captured_graph *graphs;
        struct capture *open;
        uint64_t serial;
    } captures;
    struct versions { /* graphs/versions.c */
        struct fingerprint_bucket *buckets;
        struct name_use *names;
        uint64_t visit;
    } versions;
    struct node_scope *node_scopes;  /* graphs/node_scopes.c */
    struct graph_nodes *graph_nodes; /* graphs/node_scopes.c */
    struct graph_exec *graph_execs;  /* graphs/graph_execs.c */

    struct window_row window; /* windows.c; the latest. correlator.c adds the times of its work */
    bool is_window_changed;
    struct lookahead {             /* launches/lookahead.c */
        struct held_event *events; /* oldest first */
        size_t bytes;
        int64_t flushed_ns; /* on the events' clock: work launched before it has all its records */
    } lookahead;

    struct correlator *correlator;     /* launches/correlator.c */
    struct replay *changed_replays;    /* launches/replay_records.c */
    struct conditionals *conditionals; /* launches/conditionals.c */
    struct cuda_event *cuda_events;    /* launches/stream_order.c */
    struct value_waits {               /* launches/value_waits.c */
        struct location *locations;
        struct value_write *writes; /* oldest first, as are the waits */
        struct open_wait *open;
        size_t write_count, open_count;
    } value_waits;
    struct unseen_work { /* launches/unseen_work.c */
        struct unseen_role *table;
        struct unseen *open; /* oldest first */
        size_t count;
    } unseen_work;
    struct device_launches { /* launches/device_launches.c */
        struct launcher_symbol *kernels;
        struct device_graph *graphs; /* oldest first, as are the replays */
        struct replay *launchers;
        ARRAY(struct record) held_records;
    } device_launches;
    struct allocation *allocations; /* launches/allocations.c */
};

#endif

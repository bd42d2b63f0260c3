/* A trace in memory: all of it that grows with the program, and none of what grows with the run,
 * for which there is trace/query.h. docs/schema.md defines the fields.
 *
 * Everything is borrowed until trace_close(). What the trace does not know is UNKNOWN in an
 * integer, NAN in a double and NULL in a pointer. Text may hold any bytes: write it through
 * base/escape.h. The reader has checked that ids resolve, that parents and owners form trees of one
 * graph no deeper than TRACE_MAX_DEPTH, and that no aggregate is negative. Edges may form cycles.
 */
#ifndef GRAPHEXPORT_TRACE_TRACE_H
#define GRAPHEXPORT_TRACE_TRACE_H

#include "base/error.h"
#include "base/known.h"
#include "base/memory.h"
#include "base/sort.h"
#include "common/node_kind.h"

enum {
    TRACE_FORMAT_VERSION = 2,
    TRACE_MAX_DEPTH = 256
};

/* `contains` and `launches` are not stored as edges: they are node.parent. */
enum edge_kind {
    EDGE_DEPENDS,
    EDGE_SEQUENCE,
    EDGE_CALLS,
    EDGE_KIND_COUNT,
};

/* A kernel's code, shared by the nodes that launch it. */
struct function {
    int64_t id;
    const char *symbol, *name, *short_name; /* never NULL */
    const char *base_name; /* `short_name` without what tells it from its namesakes; never NULL */
    const char *src_dtype, *dst_dtype;
    bool promotes;

    const char *ptx_hash, *code_hash;
    const char *file;
    int64_t line;
};

struct kernel {
    const struct function *function; /* never NULL */
    int64_t grid[3], block[3], cluster[3];
    bool varies;
    int64_t shared_bytes, dynamic_shared_bytes, local_bytes, registers;
    double occupancy;
};

/* A kernel of which nothing is known, not even its name. */
extern const struct kernel unknown_kernel;

/* A call of a framework's operator. Its figures are those of all the kernels that it launches. */
struct operator_call {
    int64_t id;
    const char *name; /* never NULL */
    const char *shapes, *dtypes;
    int64_t flops, bytes;
    const char *compute_dtype;
    int64_t m, n, k;
    const char *src_dtype, *dst_dtype;
    bool is_first; /* false in the copy that stands for the call's later kernels */
};

/* What the hardware counted in a mean sampled run. */
struct counters {
    int64_t runs, duration_ns, dram_read_bytes, dram_write_bytes, l2_bytes;
    double sm_active, tensor_active, issue_active; /* from 0 to 1 */
    bool is_shared;
};

struct cast {
    const char *src_dtype, *dst_dtype;
};

struct transfer {
    const char *direction, *memory;
    int64_t size_bytes;
    bool varies;
};

struct node_stats {
    int64_t count, timed_count;
    int64_t total_ns, self_ns, min_ns, max_ns, host_ns;
    int64_t elements, bytes, flops;
};

extern const struct node_stats unknown_stats;

struct edge {
    const struct node *src, *dst; /* of one graph */
    enum edge_kind kind;
    int64_t count;
    bool programmatic;
};

struct node {
    int64_t id;
    size_t index;       /* in trace.nodes, for side tables; above its parent's and its owner's */
    size_t graph_index; /* in graph->nodes */
    enum node_kind kind;
    const struct graph *graph;
    const char *name, *short_name; /* never NULL; they differ for kernels and host functions */
    const char *path;              /* the enclosing scopes' names; "" at the top */
    const char *inner_path;        /* of a scope: `path` and its own name; else NULL */
    const char *op, *category;
    int64_t layer, body, device;
    int depth;     /* how many scopes enclose it */
    bool inferred; /* it is, or lies in, a layer that no range names */

    /* What `layer` and `category` are, unless the node inherits them. */
    int64_t own_layer;
    const char *own_category;

    /* Both lists are in the order of trace.nodes. An owned node is also a child of its scope, so a
     * sum over children takes self_ns or leaves out the owners. */
    const struct node *parent, *first_child, *next_sibling;
    const struct node *owner, *first_owned, *next_owned;

    const struct graph *target;      /* what a graph_launch replays, if that is known */
    const struct kernel *kernel;     /* set for every kernel, and only for those */
    const struct transfer *transfer; /* may be set for a memcpy, memset, alloc or free */
    const struct counters *counters; /* may be set for work */
    struct node_stats stats;

    /* Of a kernel, as in kernel_operator_rows. For a kind of step, see struct call. */
    const struct operator_call *operator_call, *default_operator_call;
    int64_t operator_varied_at;
    bool is_main_kernel, operator_varies;

    const struct edge *out; /* out[0] to out[out_count - 1] leave this node */
    size_t out_count;
    const struct edge **in; /* in[0] to in[in_count - 1] arrive at it */
    size_t in_count;
};

struct graph {
    int64_t id;                       /* 0 is the eager graph */
    size_t index;                     /* in trace.graphs */
    const char *name, *path, *origin; /* never NULL */
    const char *numbered_name;        /* as SQL has it: "Model #12" for "Model (layer 3, grid 8)" */
    const char *mark; /* the launch in which it differs most from its namesakes; may be NULL */
    bool failed;
    const char *error, *error_path;
    const struct graph *same_as; /* an earlier graph */
    int64_t build_count, launch_count, built_ns;

    const struct node **nodes; /* in the order of trace.nodes */
    size_t node_count;
    const struct node *first_root; /* the nodes with no parent, through next_sibling */
    const struct edge *edges;      /* by source, then destination */
    size_t edge_count;
    size_t kernel_count;        /* kernel nodes */
    size_t unconditional_count; /* kernels, copies and memsets that no conditional owns */
    int64_t total_ns;           /* measured GPU time; graph 0's includes the replays */

    /* Its measured replays and their GPU time, those timed only as a whole included. */
    int64_t timed_launch_count, timed_launch_ns;
};

struct device {
    int64_t id;
    const char *name;
    int64_t compute_major, compute_minor, multiprocessors;
    int64_t clock_khz, memory_clock_khz, memory_bus_bits, memory_bytes;
    int64_t busy_ns, first_start_ns, last_end_ns;
};

struct diagnostic {
    const char *code, *severity, *message; /* never NULL */
    const char *subject;
    int64_t count;
};

struct meta_entry {
    const char *key, *value; /* never NULL; a number is in decimal */
};

/* What a node's id in the file stands for, once trace/edit.h has moved the nodes. */
struct node_id {
    int64_t id;
    const struct node *node; /* has another id if the node was merged; NULL if it was dropped */
};

/* A run of a dropped scope, and the nearest run around it that stays; UNKNOWN if none does. */
struct dropped_run {
    int64_t id, kept_id;
};

/* A stretch that --mode window recorded. The program ran on unseen between two. */
struct window {
    int64_t id;
    int64_t start_ns, end_ns;            /* of its launches; the last one's end may be UNKNOWN */
    int64_t first_work_ns, last_work_ns; /* UNKNOWN if it has no measured work */
    int64_t stall_ns;                    /* UNKNOWN if the agent stayed attached after it */
};

struct trace {
    const char *path; /* as the user gave it */
    bool complete;    /* the program ended cleanly */

    /* Each in id order, but that a scope which was added later comes before its nodes. Diagnostics
     * have the losses first, then warnings, then notes. */
    struct graph *graphs;
    struct node *nodes;
    struct edge *edges; /* by graph, source and destination */
    struct function *functions;
    struct device *devices;
    struct diagnostic *diagnostics;
    struct meta_entry *meta;
    size_t graph_count, node_count, edge_count, function_count, device_count, diagnostic_count,
        meta_count;
    struct operator_call *operator_calls;
    size_t operator_call_count;
    struct window *windows; /* none unless the mode is `window` */
    size_t window_count;

    struct node_id *node_ids; /* in id order; NULL while `nodes` is */
    size_t node_id_count;
    bool is_redirected; /* these three are trace/redirect.h's */
    struct dropped_run *dropped_runs;
    size_t dropped_run_count;
    bool has_new_names;    /* rules that had not named the file have named the trace */
    const char *new_rules; /* the text of --rules, unless the file had been named by it already */

    struct moved_runs *moved_runs; /* see trace/moved_runs.h; NULL if no node was split */

    const struct peak_options *peak_options; /* the opener may lend some; see trace/peaks.h */

    struct sqlite3 *db; /* holds one snapshot, also of a running program's trace */
    int64_t size_bytes; /* of that snapshot */
    struct arena arena;
};

/* Names the trace by the present rules, and never changes the file. NULL on failure. */
struct trace *trace_open(const char *path, struct error *err);

/* Lets go of the file, so that it can be written. The trace stays, but takes no more queries. */
void trace_release(struct trace *trace);

/* Takes NULL. */
void trace_close(struct trace *trace);

/* NULL if there is none. */
const struct node *trace_node(const struct trace *trace, int64_t id);
const struct graph *trace_graph(const struct trace *trace, int64_t id);
const struct function *trace_function(const struct trace *trace, int64_t id);
const struct operator_call *trace_operator_call(const struct trace *trace, int64_t id);
const struct device *trace_device(const struct trace *trace, int64_t id);
const struct window *trace_window_at(const struct trace *trace, int64_t host_ns); /* last begun */
const struct diagnostic *trace_diagnostic(const struct trace *trace, const char *code);
const char *trace_meta(const struct trace *trace, const char *key);

/* What every report owes its reader: the diagnostics, after one with the code "incomplete" if the
 * program did not end cleanly. */
struct caveats {
    struct diagnostic *items;
    size_t count;
};

/* A copy in `arena`, which may outlive the trace. */
struct caveats trace_caveats(const struct trace *trace, struct arena *arena);

/* UNKNOWN if there is none, or it is no integer. */
int64_t trace_meta_integer(const struct trace *trace, const char *key);

/* As the views spell it. */
const char *edge_kind_name(enum edge_kind kind);

bool node_is_scope(const struct node *node);        /* layer, brick or scope */
bool node_is_owner(const struct node *node);        /* child_graph or conditional */
bool node_is_gpu_work(const struct node *node);     /* kernel, copy or memset */
bool node_is_collective(const struct node *node);   /* work whose op is Collective */
bool trace_communicates(const struct trace *trace); /* whether such work may have run */

static inline bool node_has_op(const struct node *node, const char *op)
{
    return text_compare(node->op, op) == 0;
}

/* The dtypes of a cast, by its operator or else by its kernel's name. */
struct cast node_cast(const struct node *node);

/* Whether they have one name and equal inputs. Either may be NULL, or of another trace. */
bool operator_calls_are_equal(const struct operator_call *left, const struct operator_call *right);

/* Whether `node` is `scope` or lies under it. */
bool node_is_within(const struct node *node, const struct node *scope);

/* The mean of the measured runs; for a scope or an owner, its total over its runs, which is too low
 * where runs went unmeasured. */
int64_t node_mean_ns(const struct node *node);

/* Whether it is an (overflow) node, which stands for any scopes, or any work and replays, that came
 * after the limit on nodes. */
bool node_is_overflow(const struct node *node);

/* Whether only some of a piece of work's runs were measured. An (overflow) node cannot tell, as its
 * count includes calls that take no GPU time. */
bool node_is_sampled(const struct node *node);

/* total_ns of a piece of work, scaled up to all of its runs if it is sampled. */
int64_t node_estimated_ns(const struct node *node);

/* Whether only some of its replays were measured. */
bool graph_is_sampled(const struct graph *graph);

/* The GPU time of a mean measured replay; UNKNOWN if there is none. */
int64_t graph_replay_ns(const struct graph *graph);

/* The GPU time of its replays, scaled up to all of them if only some were measured. */
int64_t graph_estimated_ns(const struct graph *graph);

/* How often a scope of a CUDA graph ran during the capture, and so runs in a replay; at least 1. */
int64_t captured_runs(const struct node *scope);

/* The innermost scope that is or holds both; NULL if there is none, or either is NULL. */
const struct node *node_common_scope(const struct node *left, const struct node *right);

#endif

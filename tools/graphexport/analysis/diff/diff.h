/* How one step of a run differs from one step of another. docs/commands/diff.md has the rules.
 * Amounts are those of a step, and NAN where they are unknown. Text needs escaping. */
#ifndef GRAPHEXPORT_ANALYSIS_DIFF_DIFF_H
#define GRAPHEXPORT_ANALYSIS_DIFF_DIFF_H

#include "model/step/diff_input.h"

enum change_kind {
    CHANGE_MODE, /* between eager and replayed, or a capture that fails in one run only */
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_REPLACED, /* another kernel does the op */
    CHANGE_MOVED,    /* to another scope */
    CHANGE_SHAPE,    /* of a launch */
    CHANGE_TRANSFER, /* the size or the memory of a copy, fill or allocation */
    CHANGE_CODE,
    CHANGE_EDGE_ADDED,
    CHANGE_EDGE_REMOVED,
    CHANGE_EDGE_CHANGED,
    CHANGE_TIME,
};

/* One piece of work that a change is about; for an edge, its destination. */
struct instance {
    const struct work *work[SIDE_COUNT]; /* NULL on a side that lacks it */
    const struct edge *edge;             /* of a change to an edge; B's unless it was removed */
    double runs;
    struct instance *next;
};

/* The same change in many layers is one, with summed amounts. */
struct change {
    enum change_kind kind;
    const char *op;      /* "" for a change to the whole run */
    const char *scope;   /* B's path unless B lacks the work; with a star for many layers */
    const char *pattern; /* `scope` with the star in any case */
    const char *layers;  /* "0-15" if it stands for many; else NULL */
    size_t scope_count;
    const char *text;   /* "added 6 AsType" */
    const char *detail; /* the kernels, the dtypes, or what became what; may be "" */

    double runs;
    double gpu_ns[SIDE_COUNT]; /* 0 on a side that lacks the work */
    double noise_ns;
    enum timing timing[SIDE_COUNT];
    struct instance *first, *last; /* NULL for a change to the whole run */
};

struct change_list {
    struct change *items;
    size_t count, capacity;
};

enum total_kind {
    TOTAL_OPS,
    TOTAL_CASTS, /* by dtype pair */
    TOTAL_BYTES, /* "allocated", "copied HtoD", ... */
};

struct total {
    enum total_kind kind;
    const char *name;
    double amounts[SIDE_COUNT];
};

struct diff {
    struct diff_input sides[SIDE_COUNT];
    bool by_ops; /* the scopes did not match, so names and edges are not compared */

    /* Each has the largest effect first. Only `changes` are differences of structure. */
    struct change_list changes, times;
    struct total *totals; /* by kind, then by falling difference */
    size_t total_count;
    size_t edges_added, edges_removed; /* those of added and removed work included */

    double max_slowdown; /* 0.05 for 5%; NAN for no limit */
    struct arena arena;
};

/* Zeroed, it leaves the choice of a step to the traces. */
struct diff_options {
    const char *step_globs[SIDE_COUNT]; /* as for step_choose() */
    const char *graphs; /* as in struct filter: the step is a replay of that graph */
};

/* Borrows the traces. NULL on failure. */
struct diff *diff_create(const struct trace *const traces[SIDE_COUNT],
                         const struct diff_options *options, struct error *err);

/* Takes NULL. */
void diff_free(struct diff *diff);

/* Sets `max_slowdown`. Fails if a side has no measured time. */
bool diff_limit_slowdown(struct diff *diff, double max_slowdown, struct error *err);

/* Whether a measure of the step's time rose by more than `max_slowdown`, and than its noise. */
bool diff_is_too_slow(const struct diff *diff);

/* How a measure of the step's time changed. Each is NAN if it cannot be told. */
struct time_shift {
    double delta_ns, ratio, noise_ns; /* a ratio of 0.12 is 12% slower */
};
struct time_shift diff_time_shift(const struct diff *diff, enum step_measure measure);

/* Whether the timings are of different kinds, or of both kinds. */
bool diff_mixes_timings(const struct diff *diff);

/* Whether the step's time moved much further than the medians of its work add up to, as when
 * stalls hit different work in each step. */
bool diff_has_roaming_stalls(const struct diff *diff);

/* Whether either run has work for which work_is_uncounted() holds. */
bool diff_has_uncounted_work(const struct diff *diff);

/* "added", "shape", "edge_removed", ... */
const char *change_kind_name(enum change_kind kind);

/* B's work, unless B lacks it. */
const struct work *instance_work(const struct instance *instance);

/* B's time less A's. */
double change_effect_ns(const struct change *change);
double instance_effect_ns(const struct instance *instance); /* NAN for an edge */

#endif

/* How the steps of one run differ from those of another. docs/commands/diff.md has the rules.
 * Amounts are those of a mean step, and NAN where they are unknown. Text needs escaping. */
#ifndef GRAPHEXPORT_ANALYSIS_DIFF_DIFF_H
#define GRAPHEXPORT_ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/side.h"

/* A change of idle time by less than this part of the wall time is not listed. */
#define MIN_IDLE_PART 0.01

/* The name of the total of casts whose kernels' names give no dtype. */
#define UNKNOWN_DTYPES "? → ?"

enum change_kind {
    CHANGE_MODE, /* between eager and replayed, or a capture that fails in one run only */
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_REPLACED, /* another kernel does the op */
    CHANGE_MOVED,    /* to another scope */
    CHANGE_SHAPE,    /* of a launch */
    CHANGE_INPUTS,   /* the shapes or dtypes of an operator's */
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
    bool lacks_effect;                   /* the work's change of time is not this change's */
    double runs;
    double extra_ns; /* of added or removed runs, beyond their work's mean time */
    struct instance *next;
};

/* The same change in many layers is one, with summed amounts. */
struct change {
    enum change_kind kind;
    const struct comparison *comparison;
    const char *op;      /* "" for a change to the whole step */
    const char *scope;   /* B's path unless B lacks the work; with a star for many layers */
    const char *pattern; /* `scope` with the star in any case */
    const char *layers;  /* "0-15" if it stands for many; else NULL */
    size_t scope_count;
    const char *text;   /* "added 6 AsType" */
    const char *detail; /* the kernels, the dtypes, or what became what; may be "" */

    double runs;
    struct figure time[SIDE_COUNT]; /* the work's, which is 0 where it is absent; or the step's */
    enum timing timing[SIDE_COUNT];
    struct instance *first, *last; /* NULL for a change to the whole step */
};

struct change_list {
    struct change *items;
    size_t count, capacity;
};

/* Idle time of one cause in one scope that moved beyond its noise. */
struct idle_change {
    const struct comparison *comparison;
    const struct idle_place *place; /* of the side that has more */
    struct figure time[SIDE_COUNT];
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
    struct figure busy[SIDE_COUNT]; /* of an op; else zeroed */
};

/* Where the type that B's added casts convert to or from first appears in its step. */
struct widening {
    const struct work *work; /* NULL if no cast was added, or B only narrows A's type */
    const char *dtype;       /* NULL if the kernels' names do not tell */

    /* The last unchanged kernel before it, if any, and which of the step's of that op it is. */
    const struct work *after;
    int64_t after_ordinal, after_count;
};

/* A kind of step that both runs have. */
struct comparison {
    struct diff_side *sides[SIDE_COUNT];
    double share; /* of the compared steps, in both runs */
    bool by_ops;  /* the scopes did not match, so names and edges are not compared */

    struct total *totals; /* by kind, then by falling difference */
    size_t total_count;
    size_t edges_added, edges_removed; /* those of added and removed work included */
    struct widening widening;
};

struct diff_run {
    const struct trace *trace;
    struct selection *selection; /* by --scope; NULL if this trace has no match */
    struct steps *steps;         /* the chosen kind is that of the first comparison */
    struct diff_side *sides;     /* one for each kind that could be compared */
    size_t side_count;
};

struct diff {
    struct diff_run runs[SIDE_COUNT];
    struct comparison *comparisons; /* at least one; in the order of A's kinds */
    size_t comparison_count;
    bool is_one_kind; /* the others were not asked for */

    /* Each is by falling effect on a run, which is that on a step times the comparison's share.
     * Only `changes` are differences of structure. */
    struct change_list changes, times;
    struct idle_change *idle_changes;
    size_t idle_change_count, idle_change_capacity;

    double max_slowdown; /* 0.05 for 5%; NAN for no limit */
    struct arena arena;
};

/* Zeroed, it compares all of every kind of step that both runs have. */
struct diff_options {
    const char *step_globs[SIDE_COUNT]; /* as in struct step_request */
    const char *kind;                   /* likewise, of A */
    const char *graphs;                 /* as in struct filter: the step is a replay of it */
    const char *scope;                  /* as in struct filter */
};

/* Borrows the traces. NULL on failure. */
struct diff *diff_create(const struct trace *const traces[SIDE_COUNT],
                         const struct diff_options *options, struct error *err);

/* Takes NULL. */
void diff_free(struct diff *diff);

/* Sets `max_slowdown`. Fails if a side of the first comparison has no wall time to go by. */
bool diff_limit_slowdown(struct diff *diff, double max_slowdown, struct error *err);

/* Whether the wall time rose by more than `max_slowdown`, and than its noise.
 * Where that is unknown, only the first comparison can be too slow. */
bool comparison_is_too_slow(const struct diff *diff, const struct comparison *comparison);

/* Whether any comparison is. */
bool diff_is_too_slow(const struct diff *diff);

struct shift comparison_shift(const struct comparison *comparison, enum step_measure measure);

/* Whether the idle time of this cause moved beyond its noise. Causes that only trade time among
 * themselves have not: all idle time, or the wall time, must have moved too. */
bool comparison_idle_has_moved(const struct comparison *comparison, enum idle_cause cause);

/* Whether the timings are of different kinds, or of both kinds. */
bool comparison_mixes_timings(const struct comparison *comparison);

/* Whether the step's busy time moved much further than the medians of its work add up to, as when
 * stalls hit different work in each step. */
bool comparison_has_roaming_stalls(const struct comparison *comparison);

/* Whether either run has work for which work_is_uncounted() holds. */
bool comparison_has_uncounted_work(const struct comparison *comparison);

bool diff_compares_side(const struct diff *diff, const struct diff_side *side);

/* The part of a run's GPU time that lies in the kinds of step that are compared. */
double diff_time_share(const struct diff *diff, enum side_name name);

/* "added", "shape", "edge_removed", ... */
const char *change_kind_name(enum change_kind kind);

/* B's work, unless B lacks it. */
const struct work *instance_work(const struct instance *instance);

/* B's time less A's. */
double change_effect_ns(const struct change *change);
double instance_effect_ns(const struct instance *instance);
double idle_change_effect_ns(const struct idle_change *change);

#endif

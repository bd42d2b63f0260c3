/* The runs of eager scopes, in memory: which run holds which, and what was open at a time. */
#ifndef GRAPHEXPORT_MODEL_STEP_SCOPE_RUNS_H
#define GRAPHEXPORT_MODEL_STEP_SCOPE_RUNS_H

#include "model/step/step_types.h"

struct scope_run {
    int64_t id;
    const struct node *scope;
    const struct scope_run *parent;
    int64_t start_ns, end_ns; /* UNKNOWN for a reported brick, and for the end of an open run */
    int64_t parent_id, thread;
};

/* Short runs of one scope that hold nothing, and so were stored as one row. Its times are known,
 * and self_ns <= host_ns <= end_ns - start_ns. */
struct summed_runs {
    const struct node *scope;
    int64_t id, start_ns, end_ns, runs, host_ns, self_ns, thread;
    bool is_on_timeline; /* its thread is one that scope_run_at() follows */
};

struct scope_runs {
    struct scope_run *items; /* in id order, so each after its parent */
    size_t count;
    const struct scope_run **timeline; /* for scope_run_at() */
    size_t timeline_count;
    struct summed_runs *sums; /* in id order */
    size_t sum_count;
};

/* All of them. After this and the next, call scope_runs_free() also after a failure. */
bool scope_runs_load(struct scope_runs *runs, const struct trace *trace, struct error *err);

/* Those that opened in a step, those that enclose them, and a few before and after. Its sums are
 * those that began in the step. */
bool scope_runs_of_span(struct scope_runs *runs, const struct steps *steps,
                        const struct step_span *span, struct error *err);

void scope_runs_free(struct scope_runs *runs);

/* The index of the first run whose id is at least `id`. */
size_t scope_runs_lower_bound(const struct scope_runs *runs, int64_t id);

/* NULL if there is none. */
const struct scope_run *scope_run_find(const struct scope_runs *runs, int64_t id);

/* Whether `run`, which may be NULL, is the run `outer_id` or lies in it. */
bool scope_run_is_within(const struct scope_run *run, int64_t outer_id);

/* After scope_runs_of_span(): the innermost run that is open at `ns`, or NULL. It stays so until
 * `*until_ns`. Threads that launch no work are left out, unless all are such. */
const struct scope_run *scope_run_at(const struct scope_runs *runs, int64_t ns, int64_t *until_ns);

/* Whether the first of them lies in `run`. */
bool summed_runs_are_within(const struct summed_runs *sum, const struct scope_run *run);

/* A column's time, or UNKNOWN if it is below `min_ns` or beyond STEP_MAX_NS. */
int64_t query_time_ns(const struct query *query, int column, int64_t min_ns);

/* UNKNOWN if either is. */
static inline int64_t end_ns_of(int64_t start_ns, int64_t duration_ns)
{
    return is_known(start_ns) && is_known(duration_ns) ? start_ns + duration_ns : UNKNOWN;
}

#endif

/* Tells which rows of a trace count for `stats`, and to which kind of step each belongs. */
#ifndef GRAPHEXPORT_ANALYSIS_STATS_STEP_FILTER_H
#define GRAPHEXPORT_ANALYSIS_STATS_STEP_FILTER_H

#include "analysis/stats/series_set.h"
#include "model/step/scope_runs.h"

enum row_type {
    ROW_EXECUTION, /* an eager one */
    ROW_LAUNCH,
    ROW_SCOPE_RUN,
    ROW_TYPE_COUNT,
};

struct step_filter {
    const struct sampling *sampling;
    const struct scope_runs *runs;
    size_t next_spans[ROW_TYPE_COUNT];

    /* By index in `runs`, for steps that are the runs of a scope. Those of several threads overlap,
     * so ids do not tell them apart. */
    const struct step_span **run_spans;
};

/* Whether step_filter_make() needs the trace's scope runs. */
bool step_filter_needs_runs(const struct sampling *sampling);

/* Borrows both. */
struct step_filter step_filter_make(const struct sampling *sampling, const struct scope_runs *runs);
void step_filter_free(struct step_filter *filter);

/* Whether the row counts. It sets `*kind`, to NULL outside the steady steps. The rows of each type
 * must be asked for in the order of their ids. */
bool step_filter_takes(struct step_filter *filter, enum row_type type, int64_t id,
                       int64_t scope_run_id, const struct step_kind **kind);

#endif

/* One run of a scope of graph 0. It outlives its range while captured nodes refer to it. Wherever a
 * run is taken, NULL stands for being outside any scope. */
#ifndef AGENT_BUILDER_SCOPES_SCOPE_RUN_H
#define AGENT_BUILDER_SCOPES_SCOPE_RUN_H

#include "builder/state/thread.h"

struct run {
    size_t references;
    struct node *scope;
    struct run *parent;
    struct tally tally;
    bool is_open;

    struct scope_run_row row;
    int64_t epoch;    /* in which it got its row; UNKNOWN if it has none */
    int64_t batch;    /* in which that row was queued */
    size_t row_index; /* in that batch */

    ARRAY(struct occurrence) occurrences; /* for sites.c */
    uint64_t visit;                       /* for versions.c */
};

struct occurrence {
    const struct site *site;
    size_t count;
};

/* The caller holds one reference. */
struct run *run_open(struct model *model, struct thread *thread, struct run *parent,
                     struct node *scope, uint64_t elements);

/* A run that only carries its scope, which lies at the top. It never gets a row. */
struct run *run_detached(struct node *scope);

/* `duration_ns` is UNKNOWN if the end was not seen. */
void run_close(struct model *model, struct run *run, int64_t duration_ns);

void run_describe(struct model *model, struct run *run, uint64_t flops, uint64_t bytes);

/* Its row's id. A run that began while recording was off gets its row here. UNKNOWN for NULL. */
int64_t run_id(struct model *model, struct run *run);

struct run *run_hold(struct run *run);
void run_release(struct run *run);

static inline struct node *run_scope(const struct run *run)
{
    return run ? run->scope : NULL;
}

static inline const char *scope_path(const struct node *scope)
{
    return scope ? scope->inner_path : "";
}

/* Gives the thread a row, or brings its name up to date. */
int64_t thread_store(struct model *model, struct thread *thread);

#endif

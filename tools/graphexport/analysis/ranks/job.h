/* The ranks of a job, read with one trace open at a time. */
#ifndef GRAPHEXPORT_ANALYSIS_RANKS_JOB_H
#define GRAPHEXPORT_ANALYSIS_RANKS_JOB_H

#include "analysis/ranks/graph_signature.h"
#include "analysis/ranks/time_table.h"
#include "base/strbuf.h"

enum {
    JOB_EXPLAINED_VARIANTS = 8 /* each costs a second reading of a trace */
};

/* Compared ranks with the same graphs. */
struct variant {
    struct rank **ranks; /* in order */
    size_t rank_count;
    bool is_explained;
    struct graph_signature difference; /* from the first variant, if it is explained */
    const char *warning;               /* why it may only seem to differ from the first, or NULL */
};

/* Each may be NULL. A rank in which one matches nothing has no step. */
struct job_request {
    const char *step, *kind; /* as in struct step_request */
    const char *scope;       /* as in struct filter */
};

struct job {
    struct job_request request;
    struct rank **ranks; /* in order */
    size_t rank_count, compared_count;
    const char *step; /* that of most ranks; NULL if none has a step */

    struct time_table scopes; /* by path, so the first is the whole step */
    struct time_table kernels;

    struct variant *variants; /* the commonest first */
    size_t variant_count;
    struct arena arena;
};

/* Reads at least one trace, whose paths it borrows. NULL on failure. */
struct job *job_read(char *const *paths, size_t count, const struct job_request *request,
                     struct error *err);

/* "--step 'decode' and --scope 'mlp'" */
struct strbuf job_request_text(const struct job_request *request);

/* Takes NULL. */
void job_free(struct job *job);

#endif

#include "analysis/stats/chunks.h"

#include "base/progress.h"
#include "model/step/busy.h"

#include <stdlib.h>

enum {
    CHUNK_ROWS = 16384 /* of executions, and of launches */
};

static const struct id_range no_ids = {INT64_MAX, 0};

struct cutter {
    struct query ends;     /* the id of the last execution of a chunk that starts after ?1 */
    struct query launches; /* at the next launch, if `has_launch` */
    bool has_launch;
    int64_t last_execution_id;
};

static bool has_due_launch(const struct cutter *cutter)
{
    return cutter->has_launch && query_integer(&cutter->launches, 1) <= cutter->last_execution_id;
}

/* Sets the span's ids. False at the end. */
static bool chunk_next(struct cutter *cutter, struct step_span *span)
{
    span->executions = span->launches = no_ids;
    if (!has_due_launch(cutter)) {
        if (cutter->last_execution_id == INT64_MAX)
            return false;
        span->executions.first = cutter->last_execution_id + 1;
        query_bind(&cutter->ends, 1, cutter->last_execution_id);
        int64_t end = query_next(&cutter->ends) ? query_integer(&cutter->ends, 0) : UNKNOWN;
        span->executions.last = cutter->last_execution_id =
            end > cutter->last_execution_id ? end : INT64_MAX;
    }
    for (int count = 0; count < CHUNK_ROWS && has_due_launch(cutter); count++) {
        span->launches.last = query_integer(&cutter->launches, 0);
        span->launches.first = count == 0 ? span->launches.last : span->launches.first;
        cutter->has_launch = query_next(&cutter->launches);
    }
    return true;
}

/* Work that the program only reported lies on no timeline, and is charged its duration. */
static double *charges_create(struct busy *busy, const struct trace *trace,
                              const struct step_run *run)
{
    double *charged_ns = memory_array(step_run_size(run), sizeof *charged_ns);
    size_t *offsets = memory_array(run->launch_count, sizeof *offsets), count = 0;
    for (size_t i = 0; i < run->execution_count; i++)
        charged_ns[count++] = known_real(run->executions[i].duration_ns);
    for (size_t i = 0; i < run->launch_count; i++) {
        offsets[i] = count;
        for (size_t k = 0; k < run->launches[i].execution_count; k++)
            charged_ns[count++] = known_real(run->launches[i].executions[k].duration_ns);
    }

    busy_list(busy, trace, run);
    busy_charge(busy, run->span);
    for (size_t i = 0; i < busy->interval_count; i++) {
        const struct busy_interval *interval = &busy->intervals[i];
        const struct launch *launch = interval->launch;
        if (!interval->execution)
            continue;
        size_t offset = launch ? offsets[launch - run->launches] : 0;
        const struct execution *first = launch ? launch->executions : run->executions;
        charged_ns[offset + (size_t)(interval->execution - first)] = interval->charged_ns;
    }
    free(offsets);
    return charged_ns;
}

bool chunks_visit(const struct trace *trace, chunk_visitor *visit, void *context, struct error *err)
{
    int64_t last_id;
    if (!query_one_integer(trace, "SELECT max(id) FROM execution_rows", &last_id, err))
        return false;
    struct cutter cutter = {
        .ends = query_begin(
            trace, "SELECT id FROM execution_rows WHERE id > ?1 ORDER BY id LIMIT 1 OFFSET ?2"),
        .launches =
            query_begin(trace, "SELECT id, first_execution_id FROM launch_rows ORDER BY id"),
        .last_execution_id = -1,
    };
    query_bind(&cutter.ends, 2, CHUNK_ROWS - 1);
    cutter.has_launch = query_next(&cutter.launches);

    /* A chunk is read as a step with no wall time, so that none of its work is cut off. */
    const struct steps steps = {.trace = trace};
    struct step_span span = {
        .kind = &(const struct step_kind){.source = SOURCE_NONE},
        .start_ns = UNKNOWN,
        .wall_ns = UNKNOWN,
        .host_calls = no_ids,
        .scope_runs = no_ids,
        .scope_run_id = UNKNOWN,
    };
    struct busy busy = {0};
    struct progress progress = progress_begin("reading executions", known_or(last_id, 0));
    while (!error_is_set(err) && chunk_next(&cutter, &span)) {
        struct step_run run;
        if (step_run_read(&run, &steps, &span, err)) {
            double *charged_ns = charges_create(&busy, trace, &run);
            visit(context, &run, charged_ns);
            free(charged_ns);
        }
        step_run_free(&run);
        if (cutter.last_execution_id < last_id)
            progress_update(&progress, cutter.last_execution_id);
    }
    progress_end(&progress);
    busy_free(&busy);
    query_end(&cutter.ends, err);
    query_end(&cutter.launches, err);
    return !error_is_set(err);
}

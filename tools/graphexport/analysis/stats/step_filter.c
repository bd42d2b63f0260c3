#include "analysis/stats/step_filter.h"

#include <stdlib.h>

bool step_filter_needs_runs(const struct sampling *sampling)
{
    return sampling->steps && sampling->steps->chosen->source == SOURCE_SCOPE;
}

struct step_filter step_filter_make(const struct sampling *sampling, const struct scope_runs *runs)
{
    struct step_filter filter = {sampling, runs};
    if (!step_filter_needs_runs(sampling))
        return filter;
    const struct steps *steps = sampling->steps;
    filter.run_spans = memory_array(runs->count, sizeof *filter.run_spans);
    for (size_t i = 0; i < steps->span_count; i++) {
        const struct scope_run *run = scope_run_find(runs, steps->spans[i].scope_run_id);
        if (run)
            filter.run_spans[run - runs->items] = &steps->spans[i];
    }
    for (size_t i = 0; i < runs->count; i++)
        if (!filter.run_spans[i] && runs->items[i].parent)
            filter.run_spans[i] = filter.run_spans[runs->items[i].parent - runs->items];
    return filter;
}

void step_filter_free(struct step_filter *filter)
{
    free(filter->run_spans);
}

static struct id_range ids_of(const struct step_span *span, enum row_type type)
{
    return type == ROW_EXECUTION ? span->executions
           : type == ROW_LAUNCH  ? span->launches
                                 : span->scope_runs;
}

static const struct step_span *span_find(struct step_filter *filter, enum row_type type, int64_t id,
                                         int64_t scope_run_id)
{
    if (filter->run_spans) {
        const struct scope_run *run = scope_run_find(filter->runs, scope_run_id);
        return run ? filter->run_spans[run - filter->runs->items] : NULL;
    }
    const struct steps *steps = filter->sampling->steps;
    for (size_t *next = &filter->next_spans[type]; *next < steps->span_count; ++*next) {
        struct id_range ids = ids_of(&steps->spans[*next], type);
        if (ids.last >= id && ids.first <= ids.last)
            return ids.first <= id ? &steps->spans[*next] : NULL;
    }
    return NULL;
}

bool step_filter_takes(struct step_filter *filter, enum row_type type, int64_t id,
                       int64_t scope_run_id, const struct step_kind **kind)
{
    const struct sampling *sampling = filter->sampling;
    const struct step_span *span =
        sampling->steps ? span_find(filter, type, id, scope_run_id) : NULL;
    *kind = span && (span->state == STEP_STEADY || is_known(sampling->skip)) ? span->kind : NULL;
    if (sampling->is_one_kind && sampling->steps)
        return span && span->kind == sampling->steps->chosen;
    return span || !filter->run_spans;
}

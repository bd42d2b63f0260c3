#include "report/ranks.h"

static const char *const measure_names[] = {
    [MEASURE_WORK] = "work",           [MEASURE_COLLECTIVE] = "collective",
    [MEASURE_HOST] = "host",           [MEASURE_HOST_COLLECTIVE] = "host_collective",
    [MEASURE_HOST_BUSY] = "host_busy",
};

/* The per-scope table has the measures up to this one. */
#define LAST_TABLE_MEASURE MEASURE_HOST

/* Sets a key such as work_max_ns. */
static void measure_set(json_t *object, enum measure measure, const char *suffix, int64_t value)
{
    char key[32];
    snprintf(key, sizeof key, "%s_%s", measure_names[measure], suffix);
    json_object_set_new(object, key, json_known(value));
}

static void times_set(json_t *object, const struct times *times, enum measure last)
{
    for (enum measure measure = 0; measure <= last; measure++)
        measure_set(object, measure, "ns", known_round(times->ns[measure]));
}

static json_t *identity_json(const struct rank *rank)
{
    return json_pack("{so so}", "rank", json_known(rank->number), "trace", json_text(rank->path));
}

static json_t *rank_json(const struct rank *rank)
{
    json_t *object = identity_json(rank);
    json_object_update_new(object,
                           json_pack("{so so so sb sb}", "host", json_text(rank->host), "step",
                                     json_text(rank->step), "step_count",
                                     json_known(rank->step_count), "estimated", rank->estimated,
                                     "hides_collectives", rank->hides_collectives));
    json_object_set_new(object, "timing", json_string(timing_name(rank->timing)));
    times_set(object, &rank->times, MEASURE_HOST_BUSY);
    json_object_set(object, "caveats", rank->caveats);
    return object;
}

static json_t *ranks_json(const struct job *job)
{
    json_t *ranks = json_array();
    for (size_t i = 0; i < job->rank_count; i++) {
        json_t *rank = rank_json(job->ranks[i]);
        json_object_set_new(rank, "compared", json_boolean(job->ranks[i]->is_compared));
        json_array_append_new(ranks, rank);
    }
    return ranks;
}

static void spread_set(json_t *object, const struct time_row *row, enum measure measure)
{
    struct spread spread = time_row_spread(row, measure);
    measure_set(object, measure, "min_ns", spread.min_ns);
    measure_set(object, measure, "median_ns", spread.median_ns);
    measure_set(object, measure, "max_ns", spread.max_ns);
    measure_set(object, measure, "min_rank", spread.min_rank ? spread.min_rank->number : UNKNOWN);
    measure_set(object, measure, "max_rank", spread.max_rank ? spread.max_rank->number : UNKNOWN);
}

static json_t *scopes_json(const struct time_table *table)
{
    json_t *scopes = json_array();
    for (size_t i = 0; i < table->count; i++) {
        const struct time_row *row = table->rows[i];
        size_t rank_count = time_row_rank_count(row);
        if (rank_count == 0)
            continue;
        json_t *scope = json_pack("{ss sI}", "scope", row->name, "ranks", (json_int_t)rank_count);
        for (enum measure measure = 0; measure <= LAST_TABLE_MEASURE; measure++)
            spread_set(scope, row, measure);
        json_array_append_new(scopes, scope);
    }
    return scopes;
}

static json_t *excesses_json(const struct excess_times *excesses, const char *name_key)
{
    json_t *items = json_array();
    for (const struct excess_time *excess = excesses->items;
         excess < excesses->items + excesses->count; excess++)
        json_array_append_new(items, json_pack("{ss so so so}", name_key, excess->name, "lost_ns",
                                               json_known(excess->ns - excess->others_ns), "own_ns",
                                               json_known(excess->ns), "others_ns",
                                               json_known(excess->others_ns)));
    return items;
}

static json_t *straggler_json(const struct straggler *straggler)
{
    if (straggler->verdict != VERDICT_STRAGGLER)
        return json_null();
    json_t *also_behind = json_array();
    for (size_t i = 0; i < straggler->also_behind_count; i++)
        json_array_append_new(also_behind, identity_json(straggler->also_behind[i]));
    json_t *object = identity_json(straggler->rank);
    json_object_update_new(
        object, json_pack("{so ss ss so so so}", "lag_ns", json_known(straggler->lag_ns),
                          "evidence", measure_names[straggler->evidence], "cause",
                          straggler->is_slow_on_gpu ? "gpu" : "host", "scopes",
                          excesses_json(&straggler->scopes, "scope"), "kernels",
                          excesses_json(&straggler->kernels, "name"), "also_behind", also_behind));
    json_object_set_new(object, "doubt", json_text(straggler->warning));
    return object;
}

static json_t *differences_json(const struct graph_signature *difference)
{
    json_t *items = json_array();
    for (size_t i = 0; i < difference->count; i++) {
        const struct signature_entry *entry = &difference->entries[i];
        json_array_append_new(items,
                              json_pack("{so so sb so}", "scope", json_text(entry->scope), "what",
                                        json_text(entry->description), "captured",
                                        entry->is_captured, "count", json_known(entry->count)));
    }
    return items;
}

static json_t *variants_json(const struct job *job)
{
    json_t *variants = json_array();
    for (size_t i = 0; i < job->variant_count; i++) {
        const struct variant *variant = &job->variants[i];
        json_t *ranks = json_array();
        for (size_t k = 0; k < variant->rank_count; k++)
            json_array_append_new(ranks, identity_json(variant->ranks[k]));
        json_t *differences =
            i == 0 || variant->is_explained ? differences_json(&variant->difference) : json_null();
        json_array_append_new(variants,
                              json_pack("{so so so}", "ranks", ranks, "differences", differences,
                                        "doubt", json_text(variant->warning)));
    }
    return variants;
}

void job_write_json(FILE *out, const struct job *job, const struct straggler *straggler)
{
    static const char *const verdicts[] = {
        [VERDICT_STRAGGLER] = "straggler",
        [VERDICT_BALANCED] = "balanced",
        [VERDICT_TOO_FEW] = "too_few_ranks",
        [VERDICT_HIDDEN_COLLECTIVES] = "hidden_collectives",
    };
    const char *verdict = straggler->warning ? "possible_straggler" : verdicts[straggler->verdict];
    json_print(out, json_pack("{so so ss so so so so}", "step", json_text(job->step), "step_ns",
                              json_known(straggler->step_ns), "verdict", verdict, "straggler",
                              straggler_json(straggler), "variants", variants_json(job), "scopes",
                              scopes_json(&job->scopes), "ranks", ranks_json(job)));
}

void job_write_json_line(FILE *out, const struct job *job)
{
    json_t *scopes = json_array();
    for (size_t i = 0; i < job->scopes.count; i++) {
        const struct time_row *row = job->scopes.rows[i];
        json_t *scope = json_pack("{ss}", "scope", row->name);
        times_set(scope, &row->ranks[0].times, LAST_TABLE_MEASURE);
        json_array_append_new(scopes, scope);
    }
    json_t *rank = rank_json(job->ranks[0]);
    json_object_set_new(rank, "scopes", scopes);
    json_write(out, rank, JSON_COMPACT);
    fputc('\n', out);
}

#include "report/ranks.h"

#include "analysis/ranks/comparability.h"
#include "analysis/ranks/rank_list.h"
#include "base/units.h"
#include "report/line.h"
#include "report/rank_warnings.h"
#include "report/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_COLUMNS = 160,
    MAX_RANK_ROWS = 16,
    MAX_DIFFERENCE_ROWS = 5
};

#define HEADING(output, ...) \
    (fputc('\n', (output)->file), line_print(output, STYLE_BOLD, __VA_ARGS__))

static void table_write(struct table *table, const struct output *output)
{
    table_finish(table, output, output_columns(output, DEFAULT_COLUMNS));
}

/* Empty if it is unknown, so that a column of such cells is left out. */
static void duration_cell(struct table *table, int64_t ns)
{
    table_cell(table, is_known(ns) ? duration_text(ns).text : NULL);
}

static void overview_write(const struct output *output, const struct job *job)
{
    int64_t fewest = INT64_MAX;
    int64_t most = 0;
    bool estimated = false;
    enum timing timing = TIMING_NONE;
    for (size_t i = 0; i < job->rank_count; i++) {
        const struct rank *rank = job->ranks[i];
        if (!rank->is_compared)
            continue;
        fewest = rank->step_count < fewest ? rank->step_count : fewest;
        most = rank->step_count > most ? rank->step_count : most;
        estimated |= rank->estimated;
        timing |= rank->timing;
    }
    int64_t count = (int64_t)job->compared_count;
    line_print(output, STYLE_BOLD, "%s rank%s. A step is %s.", count_text(count).text,
               plural(count), job->step);
    line_print(output, STYLE_PLAIN, "Times are each rank's mean of %s%s%s step%s%s.",
               fewest < most ? count_text(fewest).text : "", fewest < most ? " to " : "",
               count_text(most).text, plural(most), estimated ? ", estimated from a sample" : "");
    if (timing != TIMING_NONE)
        line_print(output, STYLE_PLAIN, "The GPU work is %s.", timing_name(timing));
}

static void excesses_write(const struct output *output, const struct straggler *straggler,
                           const struct excess_times *excesses, const char *heading,
                           enum column_kind kind)
{
    struct table table = {0};
    table_column(&table, "loses", COLUMN_FIGURE);
    table_column(&table, "of the lag", COLUMN_FIGURE);
    table_column(&table, "its time", COLUMN_FIGURE);
    table_column(&table, "others", COLUMN_FIGURE);
    table_column(&table, heading, kind);
    for (const struct excess_time *excess = excesses->items;
         excess < excesses->items + excesses->count; excess++) {
        int64_t lost_ns = excess->ns - excess->others_ns;
        duration_cell(&table, lost_ns);
        table_cell(&table, percent_text((double)lost_ns / (double)straggler->lag_ns).text);
        duration_cell(&table, excess->ns);
        duration_cell(&table, excess->others_ns);
        table_cell(&table, *excess->name ? excess->name : "(in no scope)");
    }
    table_write(&table, output);
}

static void straggler_write(const struct output *output, const struct straggler *straggler)
{
    static const char *const evidence[] = {
        [MEASURE_WORK] = "Its GPU work takes that much longer than the others'.",
        [MEASURE_COLLECTIVE] = "The others wait that much longer in collectives.",
        [MEASURE_HOST_COLLECTIVE] = "The others wait that much longer in collectives on the host.",
        [MEASURE_HOST_BUSY] =
            "Its host is busy that much longer, or waits in an unmarked collective.",
    };
    const struct rank *rank = straggler->rank;
    HEADING(output, "%s: %s%s%s, behind by %s in a step of %s",
            straggler->warning ? "Possible straggler" : "Straggler", rank->label,
            rank->host ? " on " : "", rank->host ? rank->host : "",
            duration_text(straggler->lag_ns).text, duration_text(straggler->step_ns).text);
    if (straggler->warning)
        line_print(output, STYLE_YELLOW, "It may only seem so: %s.", straggler->warning);
    line_print(output, STYLE_PLAIN, "%s %s", evidence[straggler->evidence],
               straggler->scopes.count == 0 ? "No one scope of the step explains it."
               : straggler->is_slow_on_gpu  ? "It loses GPU time here:"
                                            : "It loses host time here:");
    excesses_write(output, straggler, &straggler->scopes, "scope, without its inner scopes",
                   COLUMN_PATH);
    excesses_write(output, straggler, &straggler->kernels, "kernel or copy", COLUMN_NAME);
    if (straggler->also_behind_count > 0)
        line_print(output, STYLE_PLAIN, "Also behind: %s",
                   rank_list_of(straggler->also_behind, straggler->also_behind_count).text);
}

/* Follows a finding that nothing differs. */
static void reach_write(const struct output *output, const struct job *job)
{
    bool is_partial = job->compared_count < job->rank_count;
    for (size_t i = 0; i < job->rank_count; i++)
        is_partial |= recording_lacks_data(job->ranks[i]);
    if (is_partial)
        line_print(output, STYLE_YELLOW, "That holds only for what was recorded and compared.");
}

static void verdict_write(const struct output *output, const struct job *job,
                          const struct straggler *straggler)
{
    if (straggler->verdict == VERDICT_STRAGGLER)
        straggler_write(output, straggler);
    else if (straggler->verdict == VERDICT_BALANCED)
        HEADING(output, "No straggler: no rank is behind the others by more than %s of a step.",
                percent_text(straggler->threshold).text);
    else if (straggler->verdict == VERDICT_TOO_FEW)
        HEADING(output, "No straggler can be named: fewer than two ranks have times.");
    else
        HEADING(output, "No straggler can be named: replays were timed as a whole, so GPU work "
                        "includes waiting in collectives. Record with --mode sample:N or full.");
    if (straggler->verdict == VERDICT_BALANCED)
        reach_write(output, job);
}

static void rank_table_write(const struct output *output, const struct job *job)
{
    struct table table = {0};
    table_column(&table, "", COLUMN_PATH);
    table_column(&table, "GPU work", COLUMN_FIGURE);
    table_column(&table, "collectives", COLUMN_FIGURE);
    table_column(&table, "host", COLUMN_FIGURE);
    table_column(&table, "in collectives", COLUMN_FIGURE);
    table_column(&table, "busy", COLUMN_FIGURE);
    table_column(&table, "machine", COLUMN_NAME);
    for (size_t i = 0; i < job->rank_count; i++) {
        const struct rank *rank = job->ranks[i];
        if (!rank->is_compared)
            continue;
        table_cell(&table, rank->label);
        for (enum measure measure = 0; measure <= MEASURE_HOST_BUSY; measure++)
            duration_cell(&table, known_round(rank->times.ns[measure]));
        table_cell(&table, rank->host);
    }
    HEADING(output, "A step on each rank");
    table_write(&table, output);
}

struct scope_row {
    const struct time_row *row;
    size_t rank_count;
    struct spread work, collective, host;
    int64_t width_ns;
};

/* A scope that some ranks lack takes no time on those. */
static int64_t spread_width_ns(const struct spread *spread, size_t rank_count)
{
    if (spread->count == 0)
        return 0;
    return spread->max_ns - (spread->count < rank_count ? 0 : spread->min_ns);
}

static struct scope_row scope_row_make(const struct job *job, const struct time_row *times)
{
    struct scope_row row = {
        .row = times,
        .rank_count = time_row_rank_count(times),
        .work = time_row_spread(times, MEASURE_WORK),
        .collective = time_row_spread(times, MEASURE_COLLECTIVE),
        .host = time_row_spread(times, MEASURE_HOST),
    };
    const struct spread *spreads[] = {&row.work, &row.collective, &row.host};
    for (size_t i = 0; i < ARRAY_COUNT(spreads); i++) {
        int64_t width_ns = spread_width_ns(spreads[i], job->compared_count);
        row.width_ns = width_ns > row.width_ns ? width_ns : row.width_ns;
    }
    return row;
}

static int by_falling_width(const void *left_item, const void *right_item)
{
    const struct scope_row *left = left_item;
    const struct scope_row *right = right_item;
    if (left->width_ns != right->width_ns)
        return left->width_ns > right->width_ns ? -1 : 1;
    return strcmp(left->row->name, right->row->name);
}

static void range_cell(struct table *table, const struct spread *spread)
{
    if (spread->count == 0)
        table_cell(table, NULL);
    else
        table_cell_format(table, "%s to %s", duration_text(spread->min_ns).text,
                          duration_text(spread->max_ns).text);
}

static void scope_rows_write(const struct output *output, const struct job *job,
                             const struct scope_row *rows, size_t count)
{
    struct table table = {0};
    table_column(&table, "GPU work: min", COLUMN_FIGURE);
    table_column(&table, "median", COLUMN_FIGURE);
    table_column(&table, "max", COLUMN_FIGURE);
    table_column(&table, "most on", COLUMN_PATH);
    table_column(&table, "collectives", COLUMN_FIGURE);
    table_column(&table, "host", COLUMN_FIGURE);
    table_column(&table, "ranks", COLUMN_FIGURE);
    table_column(&table, "scope", COLUMN_PATH);
    for (const struct scope_row *row = rows; row < rows + count; row++) {
        duration_cell(&table, row->work.min_ns);
        duration_cell(&table, row->work.median_ns);
        duration_cell(&table, row->work.max_ns);
        bool has_most = spread_width_ns(&row->work, job->compared_count) > 0;
        table_cell(&table, has_most ? row->work.max_rank->label : NULL);
        range_cell(&table, &row->collective);
        range_cell(&table, &row->host);
        bool is_everywhere = row->rank_count == job->compared_count;
        table_cell(&table, is_everywhere ? NULL : count_text((int64_t)row->rank_count).text);
        table_cell(&table, *row->row->name ? row->row->name : "(the whole step)");
    }
    table_write(&table, output);
}

/* The whole step comes first, and is no scope. */
static void scope_table_write(const struct output *output, const struct job *job, size_t top)
{
    struct scope_row *rows = memory_array(job->scopes.count, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < job->scopes.count; i++)
        if (time_row_rank_count(job->scopes.rows[i]) > 0)
            rows[count++] = scope_row_make(job, job->scopes.rows[i]);
    size_t scope_count = count - 1;
    size_t shown = top > 0 && top < scope_count ? top : scope_count;
    qsort(rows + 1, scope_count, sizeof *rows, by_falling_width);

    HEADING(output, "Spread over the ranks, the widest first");
    scope_rows_write(output, job, rows, 1 + shown);
    if (shown < scope_count)
        line_print(output, STYLE_DIM, "  and %s more; --top 0 shows all",
                   count_text((int64_t)(scope_count - shown)).text);
    free(rows);
}

static struct rank_list variant_ranks(const struct variant *variant)
{
    return rank_list_of((const struct rank *const *)variant->ranks, variant->rank_count);
}

static void difference_write(const struct output *output, const struct graph_signature *difference)
{
    for (size_t i = 0; i < difference->count && i < MAX_DIFFERENCE_ROWS; i++) {
        const struct signature_entry *entry = &difference->entries[i];
        line_print(output, STYLE_PLAIN, "    %+" PRId64 " %s, %s%s%s", entry->count,
                   entry->description, entry->is_captured ? "captured" : "eager",
                   *entry->scope ? " in " : "", entry->scope);
    }
    if (difference->count > MAX_DIFFERENCE_ROWS)
        line_print(output, STYLE_DIM, "    and %s more; --json lists them",
                   count_text((int64_t)(difference->count - MAX_DIFFERENCE_ROWS)).text);
}

static void variants_write(const struct output *output, const struct job *job)
{
    if (job->variant_count == 1) {
        HEADING(output, "All ranks have the same graphs.");
        reach_write(output, job);
        return;
    }
    HEADING(output, "Graphs that differ from those of %s", variant_ranks(job->variants).text);
    size_t next = 1;
    for (; next < job->variant_count && job->variants[next].is_explained; next++) {
        const struct variant *variant = &job->variants[next];
        line_print(output, STYLE_PLAIN, "  %s", variant_ranks(variant).text);
        if (variant->warning)
            line_print(output, STYLE_YELLOW, "    It may only seem so: %s.", variant->warning);
        difference_write(output, &variant->difference);
    }
    if (next < job->variant_count)
        line_print(output, STYLE_DIM, "  and %s more; --json lists their ranks",
                   count_text((int64_t)(job->variant_count - next)).text);
}

void job_write_text(const struct output *output, const struct job *job,
                    const struct straggler *straggler, size_t top)
{
    overview_write(output, job);
    verdict_write(output, job, straggler);
    if (job->compared_count <= MAX_RANK_ROWS)
        rank_table_write(output, job);
    scope_table_write(output, job, top);
    if (job->compared_count > 1)
        variants_write(output, job);
    job_write_warnings(output, job);
}

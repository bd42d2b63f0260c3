#include "base/units.h"
#include "report/caveats.h"
#include "report/header.h"
#include "report/reports.h"
#include "report/roofline.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    ROWS = 20
};

/* The columns that a narrow terminal gives up, the last first. */
enum {
    DROP_COUNT = 1,
    DROP_QUANTILES,
    DROP_MEAN,
    DROP_EXTREMES,
};

static const char *const grouping_names[] = {
    [GROUP_SCOPE] = "scope", [GROUP_BRICK] = "brick", [GROUP_KERNEL] = "kernel",
    [GROUP_OP] = "op",       [GROUP_GRAPH] = "graph",
};

/* What the rows have in common. */
struct stats_table {
    const struct stats *stats;
    const char *quantile_labels[MAX_QUANTILES];
    const struct series **series; /* in the order of the rows */
    double main_ns;               /* the charged time of the series for which is_main() holds */
    bool timings_differ, has_mixed_timing, has_overlap;
};

static const char *sample_meaning(const struct sampling *sampling)
{
    if (sampling->host_time)
        return "host time of one run";
    if (sampling->grouping == GROUP_GRAPH)
        return "elapsed GPU time of one replay";
    if (sampling->grouping == GROUP_KERNEL || sampling->grouping == GROUP_OP)
        return "GPU time of one execution";
    return "busy GPU time of one run";
}

/* Whether it is of the step that the header describes. */
static bool is_main(const struct stats *stats, const struct series *series)
{
    return !stats->sampling.steps || series->kind == stats->sampling.steps->chosen;
}

static int largest_first(const void *left_item, const void *right_item)
{
    const struct series *left = *(const struct series *const *)left_item;
    const struct series *right = *(const struct series *const *)right_item;
    return ORDER_BY(series_order(left, right), COMPARE(left, right));
}

/* JSON and CSV keep the order of the samples, unless --top asks for the largest. */
static struct stats_table stats_table_create(const struct stats *stats,
                                             const struct document *document)
{
    const struct samples *samples = &stats->samples;
    struct stats_table table = {
        .stats = stats,
        .series = memory_array(samples->series_count, sizeof *table.series),
    };
    for (size_t i = 0; i < stats->quantile_count; i++)
        table.quantile_labels[i] =
            document_format(&document->root, "p%g", 100 * stats->quantiles[i]);
    for (size_t i = 0; i < samples->series_count; i++) {
        const struct series *series = table.series[i] = &samples->series[i];
        table.main_ns += is_main(stats, series) ? series->charged_ns : 0;
        table.has_overlap |= series->charged_ns < 0.99 * series->total_ns;
        table.timings_differ |= series->timing != samples->series->timing;
        table.has_mixed_timing |= series->timing == TIMING_MIXED;
    }
    const struct report_options *options = &document->options;
    if (options->format == REPORT_TEXT ||
        (options->top > 0 && options->top < samples->series_count))
        qsort(table.series, samples->series_count, sizeof *table.series, largest_first);
    return table;
}

static void identity_add(struct section *row, const struct stats_table *table,
                         const struct series *series)
{
    enum grouping grouping = table->stats->sampling.grouping;
    field_timing(row, table->timings_differ ? "timing" : NULL, series->timing);
    const char *kind = series->kind ? series->kind->name : NULL;
    field_path(row, "step", NULL, kind);
    field_path(row, NULL, "other steps",
               is_main(table->stats, series) ? NULL
               : kind                        ? kind
                                             : "none steady");
    field_id(row, "graph_id", grouping == GROUP_GRAPH ? "id" : "graph",
             series->graph ? series->graph->id : UNKNOWN);
    field_name(row, "name", NULL, series->name);
    (grouping == GROUP_SCOPE ? field_path : field_name)(row, NULL, grouping_names[grouping],
                                                        series->short_name);
}

static void series_add(struct section *row, const struct stats_table *table,
                       const struct series *series)
{
    const struct stats *stats = table->stats;
    field_duration(row, "total_ns", "total", known_round(series->total_ns));
    enum grouping grouping = stats->sampling.grouping;
    bool may_nest = grouping == GROUP_SCOPE || grouping == GROUP_BRICK;
    field_duration(row, "busy_ns", table->has_overlap ? "busy" : NULL,
                   stats->sampling.host_time ? UNKNOWN : known_round(series->charged_ns));
    field_real(row, "share", "share", TYPE_SHARE,
               may_nest || !is_main(stats, series) ? NAN : series->charged_ns / table->main_ns);
    field_count(row, "count", "count", series_run_count(series))->drop_order = DROP_COUNT;
    bool is_whole = !series->summed_count;
    field_duration(row, "min_ns", "min", is_whole ? series->samples_ns[0] : UNKNOWN)->drop_order =
        DROP_EXTREMES;
    field_duration(row, "max_ns", "max", is_whole ? series->samples_ns[series->count - 1] : UNKNOWN)
        ->drop_order = DROP_EXTREMES;
    field_real(row, "mean_ns", "mean", TYPE_DURATION, series_mean_ns(series))->drop_order =
        DROP_MEAN;
    field_real(row, "median_ns", "median", TYPE_DURATION, series_quantile_ns(series, 0.5));
    struct section *quantiles = list_add(row, "quantiles_ns", NULL);
    for (size_t i = 0; i < stats->quantile_count; i++)
        field_real(quantiles, NULL, table->quantile_labels[i], TYPE_DURATION,
                   series_quantile_ns(series, stats->quantiles[i]))
            ->drop_order = DROP_QUANTILES;
    identity_add(row, table, series);
    roofline_keys_add(row, &series->roofline, (double)series_run_count(series));
}

/* In text it is a table of its own, as the rows would be too wide with it. */
static void roofline_table_add(struct section *root, const struct stats_table *table)
{
    const struct samples *samples = &table->stats->samples;
    struct roofline all = {0};
    for (size_t i = 0; i < samples->series_count; i++)
        roofline_add(&all, &table->series[i]->roofline,
                     roofline_is_telling(&table->series[i]->roofline));
    if (!all.sources)
        return;
    struct section *section = section_add(root, NULL, "Roofline, by mean time");
    peaks_lines_add(section, table->stats->sampling.trace, &all);
    struct section *rows = table_add(section, NULL, "", (struct table_options){.rows = ROWS});
    bool is_exceeded = false;
    for (size_t i = 0; i < samples->series_count; i++) {
        const struct roofline *roofline = &table->series[i]->roofline;
        if (!roofline_is_telling(roofline))
            continue;
        struct roofline_point point = roofline_point_make(roofline);
        struct section *row = row_add(rows);
        field_real(row, NULL, "FLOP/byte", TYPE_NUMBER, point.flops_per_byte);
        roofline_cells_add(row, roofline, 0);
        identity_add(row, table, table->series[i]);
        is_exceeded |= point.roof_share > 1;
    }
    if (is_exceeded)
        note_add(section, "above 100%%, the data came from a cache or the peak is too low; see "
                          "--precision and --peak-tflops");
}

static void header_add(struct section *root, const struct stats_table *table)
{
    const struct stats *stats = table->stats;
    const struct sampling *sampling = &stats->sampling;
    field_name(root, "by", NULL, grouping_names[sampling->grouping]);
    field_name(root, "sample", NULL, sample_meaning(sampling));
    struct field *times = field_name(root, NULL, "Times", sample_meaning(sampling));
    if (sampling->skip > 0)
        field_join(times, "without the first %" PRId64 " of each", sampling->skip);
    if (stats->samples.series_count > 0 && !table->timings_differ &&
        stats->samples.series->timing != TIMING_NONE)
        field_join(times, "%s", timing_name(stats->samples.series->timing));
    if (stats->profile)
        step_header_add(root, stats->profile);
    else
        field_null(root, "step");
    filter_add(root, sampling->selection);

    struct section *quantiles = list_add(root, "quantiles", NULL);
    for (size_t i = 0; i < stats->quantile_count; i++)
        field_real(quantiles, NULL, NULL, TYPE_SHARE, stats->quantiles[i]);
    peaks_keys_add(root, sampling->trace);
}

static void steps_note_add(struct section *notes, const struct stats *stats)
{
    const struct steps *steps = stats->sampling.steps;
    int64_t count = 0;
    for (size_t i = 0; steps && !is_known(stats->sampling.skip) && i < steps->kind_count; i++) {
        int64_t left_out = (int64_t)steps->kinds[i].left_out_count;
        count += !stats->sampling.is_one_kind || &steps->kinds[i] == steps->chosen ? left_out : 0;
    }
    field_count(notes, "left_out_steps", NULL, count);
    if (count > 0)
        note_add(notes, "%s step%s of warm-up or pauses %s kept apart; --skip 0 pools every run",
                 count_text(count).text, plural(count), count == 1 ? "is" : "are");
}

static void notes_add(struct section *notes, const struct stats_table *table)
{
    const struct samples *samples = &table->stats->samples;
    field_count(notes, "skipped_count", NULL, samples->skipped_count);
    field_count(notes, "unmeasured_count", NULL, samples->unmeasured_count);
    field_flag(notes, "averages_captures", samples->averages_captures);
    if (samples->series_count == 0)
        note_add(notes, "no %s has such a time%s", grouping_names[table->stats->sampling.grouping],
                 samples->skipped_count > 0 ? " after the runs that were skipped"
                                            : ": try another --by, or --host");
    steps_note_add(notes, table->stats);
    if (table->has_overlap)
        note_add(notes, "executions overlap: busy and share count each nanosecond once");
    if (table->has_mixed_timing)
        note_add(notes,
                 "in an eager and replayed row, each run holds both eager work and a replay");
    if (samples->averages_captures)
        note_add(
            notes,
            "where a graph holds several runs of a scope, a sample is their mean in one replay");
    if (samples->unmeasured_count > 0)
        note_add(notes, "%s %s", count_text(samples->unmeasured_count).text,
                 samples->unmeasured_count == 1 ? "run or replay lacks times, and is left out"
                                                : "runs or replays lack times, and are left out");
    stalls_warn(notes, table->stats->profile, NULL);
    caveats_add(notes, table->stats->sampling.trace);
}

struct document *stats_document(const struct stats *stats, const struct report_options *options)
{
    struct document *document = document_create("stats", options);
    struct section *root = &document->root;
    struct stats_table table = stats_table_create(stats, document);
    header_add(root, &table);
    struct section *rows =
        table_add(root, "rows", "", (struct table_options){.rows = ROWS, .is_csv = true});
    series_add(table_sample_row(rows), &table,
               &(struct series){.samples_ns = &(int64_t){0}, .count = 1});
    for (size_t i = 0, needed = table_reserve(rows, stats->samples.series_count); i < needed; i++)
        series_add(row_add(rows), &table, table.series[i]);
    roofline_table_add(root, &table);
    notes_add(section_add(root, NULL, ""), &table);
    free(table.series);
    return document;
}

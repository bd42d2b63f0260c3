#include "report/stats_report.h"

#include "base/units.h"
#include "report/caveats.h"
#include "report/line.h"
#include "report/table.h"

#include <inttypes.h>
#include <math.h>

static const char *const grouping_names[] = {
    [GROUP_SCOPE] = "scope", [GROUP_BRICK] = "brick", [GROUP_KERNEL] = "kernel",
    [GROUP_OP] = "op",       [GROUP_GRAPH] = "graph",
};

static const char *sample_meaning(const struct sampling *sampling)
{
    if (sampling->host_time)
        return "host time of one run";
    if (sampling->grouping == GROUP_GRAPH)
        return "elapsed GPU time of one replay";
    if (sampling->grouping == GROUP_KERNEL || sampling->grouping == GROUP_OP)
        return "GPU time of one execution";
    return "summed GPU time of one run";
}

/* One word, so that a row splits at its spaces. */
static const char *timing_word(enum timing timing)
{
    if (timing == TIMING_UNKNOWN)
        return "unsure";
    return timing == TIMING_MIXED ? "mixed" : timing_name(timing);
}

static bool has_roofline(const struct stats_report *report, const struct series *series)
{
    return !report->sampling.host_time && (!isnan(series->flops) || !isnan(series->bytes));
}

static struct roofline_point series_place(const struct stats_report *report,
                                          const struct series *series)
{
    return roofline_place(&report->peaks, series->flops, series->bytes, series_mean_ns(series));
}

static void label_columns_add(struct table *table, enum grouping grouping)
{
    table_column(table, "timing", COLUMN_NAME);
    table_column(table, grouping == GROUP_GRAPH ? "id" : "graph", COLUMN_FIGURE);
    table_column(table, grouping_names[grouping],
                 grouping == GROUP_SCOPE ? COLUMN_PATH : COLUMN_NAME);
}

static void label_cells_add(struct table *table, const struct series *series)
{
    table_cell(table, timing_word(series->timing));
    if (series->graph)
        table_cell_format(table, "%" PRId64, series->graph->id);
    else
        table_cell(table, NULL);
    table_cell(table, series->short_name);
}

static void series_write(const struct stats_report *report, const struct output *output)
{
    struct table table = {0};
    static const char *const headings[] = {"count", "min", "max", "mean", "median"};
    for (size_t i = 0; i < ARRAY_COUNT(headings); i++)
        table_column(&table, headings[i], COLUMN_FIGURE);
    for (size_t i = 0; i < report->quantile_count; i++) {
        char heading[32];
        snprintf(heading, sizeof heading, "p%g", 100 * report->quantiles[i]);
        table_column(&table, heading, COLUMN_FIGURE);
    }
    label_columns_add(&table, report->sampling.grouping);

    for (size_t row = 0; row < report->samples.series_count; row++) {
        const struct series *series = &report->samples.series[row];
        table_cell_format(&table, "%zu", series->count);
        table_cell_format(&table, "%" PRId64, series->samples_ns[0]);
        table_cell_format(&table, "%" PRId64, series->samples_ns[series->count - 1]);
        table_cell_format(&table, "%.1f", series_mean_ns(series));
        table_cell_format(&table, "%.1f", series_quantile_ns(series, 0.5));
        for (size_t i = 0; i < report->quantile_count; i++)
            table_cell_format(&table, "%.1f", series_quantile_ns(series, report->quantiles[i]));
        label_cells_add(&table, series);
    }
    table_finish(&table, output, output_columns(output, SIZE_MAX));
}

static struct quantity number_text(double value)
{
    struct quantity quantity = {"-"};
    if (isfinite(value))
        snprintf(quantity.text, sizeof quantity.text, value >= 1000 ? "%.0f" : "%.4g", value);
    return quantity;
}

static void peak_write(const struct output *output, const char *name, const struct peak *peak,
                       double per_unit, const char *unit)
{
    if (isnan(peak->per_s))
        line_print(output, STYLE_PLAIN, "  peak %s is unknown: %s", name, peak->source);
    else
        line_print(output, STYLE_PLAIN, "  peak %s %s %s, %s", name,
                   number_text(peak->per_s / per_unit).text, unit, peak->source);
}

static void roofline_write(const struct stats_report *report, const struct output *output)
{
    struct table table = {0};
    static const char *const headings[] = {"TFLOP/s", "GB/s", "FLOP/byte", "bound", "of roof"};
    for (size_t i = 0; i < ARRAY_COUNT(headings); i++)
        table_column(&table, headings[i], COLUMN_FIGURE);
    label_columns_add(&table, report->sampling.grouping);
    bool is_exceeded = false;
    for (size_t row = 0; row < report->samples.series_count; row++) {
        const struct series *series = &report->samples.series[row];
        if (!has_roofline(report, series))
            continue;
        struct roofline_point point = series_place(report, series);
        table_cell(&table, number_text(point.flops_per_s / 1e12).text);
        table_cell(&table, number_text(point.bytes_per_s / 1e9).text);
        table_cell(&table, number_text(point.flops_per_byte).text);
        table_cell(&table, point.bound ? point.bound : "-");
        table_cell(&table, percent_text(point.roof_share).text);
        label_cells_add(&table, series);
        is_exceeded |= point.roof_share > 1;
    }
    if (table.cell_count > 0) {
        fputc('\n', output->file);
        line_print(output, STYLE_BOLD, "Roofline, by mean time");
        peak_write(output, "compute", &report->peaks.flops, 1e12, "TFLOP/s");
        peak_write(output, "bandwidth", &report->peaks.bytes, 1e9, "GB/s");
        fputc('\n', output->file);
    }
    table_finish(&table, output, output_columns(output, SIZE_MAX));
    if (is_exceeded)
        line_print(output, STYLE_PLAIN,
                   "note: above 100%%, the data came from a cache or the peak is too low; see "
                   "--precision and --peak-tflops");
}

static void notes_write(const struct stats_report *report, const struct output *output)
{
    const struct samples *samples = &report->samples;
    bool has_mixed = false;
    for (size_t i = 0; i < samples->series_count; i++)
        has_mixed |= samples->series[i].timing == TIMING_MIXED;
    if (has_mixed || samples->averages_captures || samples->unmeasured_count > 0 ||
        caveats_exist(report->sampling.trace))
        fputc('\n', output->file);
    if (has_mixed)
        line_print(output, STYLE_PLAIN,
                   "note: each run in a mixed row holds both eager work and a replay");
    if (samples->averages_captures)
        line_print(output, STYLE_PLAIN,
                   "note: where a graph holds several runs of a scope, a sample is their mean in "
                   "one replay");
    if (samples->unmeasured_count > 0)
        line_print(output, STYLE_PLAIN, "note: %s %s", count_text(samples->unmeasured_count).text,
                   samples->unmeasured_count == 1 ? "run or replay lacks times, and is left out"
                                                  : "runs or replays lack times, and are left out");
    caveats_write(output, report->sampling.trace);
}

void stats_write(const struct stats_report *report, const struct output *output)
{
    const struct sampling *sampling = &report->sampling;
    char skipped[64] = "";
    if (sampling->skip > 0)
        snprintf(skipped, sizeof skipped, ", without the first %" PRId64 " of each",
                 sampling->skip);
    bool has_step = sampling->step->kind != STEP_NONE;
    line_print(output, STYLE_BOLD, "Nanoseconds of %s%s%s%s", sample_meaning(sampling), skipped,
               has_step ? " · a step is " : "", has_step ? sampling->step->description : "");
    if (report->samples.series_count == 0)
        line_print(output, STYLE_PLAIN, "  no %s has such a time%s",
                   grouping_names[sampling->grouping],
                   report->samples.skipped_count > 0 ? " after the runs that were skipped"
                                                     : ": try another --by, or --host");
    series_write(report, output);
    roofline_write(report, output);
    notes_write(report, output);
}

static json_t *roofline_json(const struct stats_report *report, const struct series *series)
{
    if (!has_roofline(report, series))
        return json_null();
    struct roofline_point point = series_place(report, series);
    return json_pack("{so so so so so so so}", "flops", json_finite(series->flops), "bytes",
                     json_finite(series->bytes), "flops_per_s", json_finite(point.flops_per_s),
                     "bytes_per_s", json_finite(point.bytes_per_s), "flops_per_byte",
                     json_finite(point.flops_per_byte), "bound", json_text(point.bound),
                     "roof_share", json_finite(point.roof_share));
}

static json_t *series_json(const struct stats_report *report, const struct series *series)
{
    json_t *quantiles = json_array();
    for (size_t i = 0; i < report->quantile_count; i++)
        json_array_append_new(quantiles,
                              json_finite(series_quantile_ns(series, report->quantiles[i])));
    return json_pack("{so so ss sI so so so so so so}", "name", json_text(series->name), "graph_id",
                     json_known(series->graph ? series->graph->id : UNKNOWN), "timing",
                     timing_name(series->timing), "count", (json_int_t)series->count, "min_ns",
                     json_known(series->samples_ns[0]), "max_ns",
                     json_known(series->samples_ns[series->count - 1]), "mean_ns",
                     json_finite(series_mean_ns(series)), "median_ns",
                     json_finite(series_quantile_ns(series, 0.5)), "quantiles_ns", quantiles,
                     "roofline", roofline_json(report, series));
}

static json_t *peaks_json(const struct peaks *peaks)
{
    return json_pack("{so ss so ss}", "flops_per_s", json_finite(peaks->flops.per_s),
                     "flops_source", peaks->flops.source, "bytes_per_s",
                     json_finite(peaks->bytes.per_s), "bytes_source", peaks->bytes.source);
}

json_t *stats_json(const struct stats_report *report)
{
    const struct sampling *sampling = &report->sampling;
    json_t *quantiles = json_array();
    for (size_t i = 0; i < report->quantile_count; i++)
        json_array_append_new(quantiles, json_finite(report->quantiles[i]));
    json_t *rows = json_array();
    for (size_t i = 0; i < report->samples.series_count; i++)
        json_array_append_new(rows, series_json(report, &report->samples.series[i]));
    return json_pack("{ss ss so so so so so sb so so}", "by", grouping_names[sampling->grouping],
                     "sample", sample_meaning(sampling), "step",
                     sampling->step->kind == STEP_NONE ? json_null() : step_json(sampling->step),
                     "quantiles", quantiles, "rows", rows, "skipped_count",
                     json_known(report->samples.skipped_count), "unmeasured_count",
                     json_known(report->samples.unmeasured_count), "averages_captures",
                     report->samples.averages_captures, "peaks", peaks_json(&report->peaks),
                     "caveats", caveats_json(sampling->trace));
}

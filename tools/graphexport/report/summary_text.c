#include "analysis/summary.h"

#include "base/escape.h"
#include "base/units.h"
#include "model/step/data_loss.h"
#include "model/step/step_choice.h"
#include "report/caveats.h"
#include "report/line.h"
#include "report/table.h"
#include "trace/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_COLUMNS = 100,
    NAME_COLUMNS = 22, /* at least, so that the figures of most tables line up */
    BAR_COLUMNS = 10,
    MAX_OTHER_STEPS = 3,
};

struct text_context {
    const struct summary *summary;
    const struct trace *trace;
    const struct output *output;
    size_t columns, max_rows;
};

/* 12, or 0.25 for what does not happen in every step. */
static struct quantity runs_text(double runs)
{
    if (!(runs < 99.5) || fabs(runs - round(runs)) < 1e-6)
        return count_text(known_round(runs));
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.3g", runs);
    return quantity;
}

/* 1.25 G, followed by `unit`; empty if it is unknown. */
static struct quantity rate_text(double per_s, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    struct quantity quantity = {""};
    size_t prefix = 0;
    for (; per_s >= 999.5 && prefix + 1 < ARRAY_COUNT(prefixes); prefix++)
        per_s /= 1000;
    if (isfinite(per_s))
        snprintf(quantity.text, sizeof quantity.text, "%.3g %s%s", per_s, prefixes[prefix], unit);
    return quantity;
}

static struct quantity bar_text(double share)
{
    static const char *const ends[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int eighths = share > 0 ? (int)lround(fmin(share, 1) * BAR_COLUMNS * 8) : 0;
    struct quantity bar = {""};
    size_t length = 0;
    for (int i = 0; i < BAR_COLUMNS; i++, eighths -= 8) {
        const char *piece = eighths >= 8 ? "█" : eighths > 0 ? ends[eighths] : "";
        length += (size_t)snprintf(bar.text + length, sizeof bar.text - length, "%s", piece);
    }
    return bar;
}

static void run_write(const struct text_context *screen)
{
    const struct trace *trace = screen->trace;
    const char *command = trace_meta(trace, "command");
    const char *gpu = trace_meta(trace, "gpu");
    const char *mode = trace_meta(trace, "mode");
    FILE *out = screen->output->file;
    fputs(output_style(screen->output, STYLE_BOLD), out);
    text_write_clipped(out, command ? command : trace->path, TEXT_TERMINAL, screen->columns);
    fprintf(out, "%s\n", output_style(screen->output, STYLE_PLAIN));

    struct strbuf facts = {""};
    if (trace->device_count > 1)
        strbuf_join(&facts, "%zu GPUs, whose times are summed", trace->device_count);
    if (gpu)
        strbuf_join(&facts, "%s", gpu);
    if (is_known(trace_meta_integer(trace, "end_ns")))
        strbuf_join(&facts, "traced for %s",
                    duration_text(trace_meta_integer(trace, "end_ns")).text);
    if (mode && strcmp(mode, "full") != 0)
        strbuf_join(&facts, "mode %s", mode);
    if (*facts.text)
        line_print(screen->output, STYLE_DIM, "%s", facts.text);
}

static void gpu_write(const struct text_context *screen)
{
    const struct summary *summary = screen->summary;
    fputc('\n', screen->output->file);
    if (!is_known(summary->summed_ns)) {
        line_print(screen->output, STYLE_PLAIN, "No GPU work was measured.");
        return;
    }
    if (is_known(summary->busy_ns) && !is_known(summary->idle_ns))
        line_print(screen->output, STYLE_PLAIN,
                   "GPU busy at least %s of %s: these sums lack the work that was not measured",
                   duration_text(summary->busy_ns).text, duration_text(summary->span_ns).text);
    else if (is_known(summary->busy_ns))
        line_print(screen->output, STYLE_PLAIN,
                   "GPU busy %s (%s) and idle %s, from its first work to its last",
                   duration_text(summary->busy_ns).text,
                   percent_text((double)summary->busy_ns / (double)summary->span_ns).text,
                   duration_text(summary->idle_ns).text);
    if (summary->unknown_timing_ns > 0)
        line_print(screen->output, STYLE_PLAIN,
                   "Summed work %s: %s eager, %s replayed, %s that may be either",
                   duration_text(summary->summed_ns).text,
                   duration_text(known_or(summary->eager_ns, 0)).text,
                   duration_text(known_or(summary->replayed_ns, 0)).text,
                   duration_text(summary->unknown_timing_ns).text);
    else if (summary->eager_ns > 0 && summary->replayed_ns > 0)
        line_print(screen->output, STYLE_PLAIN, "Summed work %s: %s eager, %s replayed",
                   duration_text(summary->summed_ns).text, duration_text(summary->eager_ns).text,
                   duration_text(summary->replayed_ns).text);
    else
        line_print(screen->output, STYLE_PLAIN, "Summed work %s, all %s",
                   duration_text(summary->summed_ns).text,
                   timing_name(summary->replayed_ns > 0 ? TIMING_REPLAYED : TIMING_EAGER));
}

static int graph_compare(const void *left_item, const void *right_item)
{
    const struct graph *left = *(const struct graph *const *)left_item;
    const struct graph *right = *(const struct graph *const *)right_item;
    if (graph_is_busier(left, right) || graph_is_busier(right, left))
        return graph_is_busier(left, right) ? -1 : 1;
    return left->id < right->id ? -1 : 1;
}

/* Beside the mean, it shows whether the replays were steady. */
static int64_t fastest_replay_ns(const struct trace *trace, const struct graph *graph)
{
    int64_t fastest_ns = UNKNOWN;
    for (size_t i = 0; i < trace->node_count; i++) {
        int64_t min_ns = trace->nodes[i].target == graph ? trace->nodes[i].stats.min_ns : UNKNOWN;
        if (is_known(min_ns) && min_ns < known_or(fastest_ns, INT64_MAX))
            fastest_ns = min_ns;
    }
    return fastest_ns;
}

static void graph_row_add(struct table *table, const struct trace *trace, const struct graph *graph)
{
    if (graph_is_nameless(graph))
        table_cell(table, graph->name);
    else
        table_cell_format(table, "%" PRId64 " %s", graph->id, graph->name);
    table_cell(table, count_text((int64_t)graph->kernel_count).text);
    table_cell(table, count_text(graph->launch_count).text);
    table_cell(table, duration_text(graph_replay_ns(graph)).text);
    table_cell(table, duration_text(fastest_replay_ns(trace, graph)).text);
    bool is_sampled = graph_is_sampled(graph);
    table_cell_format(table, "%s%s", is_sampled ? "~" : "",
                      duration_text(graph_estimated_ns(graph)).text);
    struct strbuf remarks = {""};
    if (graph->failed)
        strbuf_join(&remarks, "the capture failed");
    if (graph->build_count > 1)
        strbuf_join(&remarks, "built %s times", count_text(graph->build_count).text);
    if (is_sampled)
        strbuf_join(&remarks, "%s measured", count_text(graph->timed_launch_count).text);
    if (graph->timed_launch_count > 0 && graph_lost_times(trace, graph))
        strbuf_join(&remarks, "too low: has gaps");
    table_cell(table, remarks.text);
}

static void name_column_add(struct table *table, const char *heading)
{
    char padded[NAME_COLUMNS + 1];
    snprintf(padded, sizeof padded, "%-*s", NAME_COLUMNS, heading);
    table_column(table, padded, COLUMN_NAME);
}

static void graphs_write(const struct text_context *screen)
{
    const struct graph **graphs = memory_array(screen->trace->graph_count, sizeof(struct graph *));
    size_t count = 0;
    size_t failed_count = 0;
    for (size_t i = 0; i < screen->trace->graph_count; i++)
        if (summary_has_graph(screen->summary, &screen->trace->graphs[i]))
            graphs[count++] = &screen->trace->graphs[i];
    qsort(graphs, count, sizeof(struct graph *), graph_compare);

    struct table table = {0};
    name_column_add(&table, "graph");
    static const char *const headings[] = {"kernels", "replays", "GPU/replay", "fastest",
                                           "GPU total"};
    for (size_t i = 0; i < ARRAY_COUNT(headings); i++)
        table_column(&table, headings[i], COLUMN_FIGURE);
    table_column(&table, "", COLUMN_NAME);
    size_t shown = count > screen->max_rows + 1 ? screen->max_rows : count;
    for (size_t i = 0; i < count; i++) {
        if (i < shown)
            graph_row_add(&table, screen->trace, graphs[i]);
        else
            failed_count += graphs[i]->failed;
    }
    fputs(count > 0 ? "\n" : "", screen->output->file);
    table_finish(&table, screen->output, screen->columns);
    if (failed_count > 0)
        line_print(screen->output, STYLE_DIM, "  … %zu more, of which %zu failed", count - shown,
                   failed_count);
    else if (shown < count)
        line_print(screen->output, STYLE_DIM, "  … %zu more", count - shown);
    free(graphs);
}

static void count_add(struct strbuf *caption, double runs, const char *one, const char *many)
{
    if (runs > 0)
        strbuf_join(caption, "%s %s", runs_text(runs).text, runs == 1 ? one : many);
}

/* A few slow replays, as on a GPU that others use too, put noise into every mean. */
static void outliers_write(const struct text_context *screen)
{
    for (size_t i = 0; i < screen->trace->node_count; i++) {
        const struct node *node = &screen->trace->nodes[i];
        const struct node_stats *stats = &node->stats;
        if (!node->target || !step_has(screen->summary->step, node) ||
            !summary_has_graph(screen->summary, node->target) || stats->min_ns <= 0 ||
            stats->max_ns / 2 < stats->min_ns ||
            (double)node_mean_ns(node) < 1.25 * (double)stats->min_ns)
            continue;
        line_print(screen->output, STYLE_YELLOW,
                   "Replays of graph %" PRId64
                   " take from %s to %s, so means may mislead: `stats` gives medians",
                   node->target->id, duration_text(stats->min_ns).text,
                   duration_text(stats->max_ns).text);
        return;
    }
}

/* What repeats need not be what takes the time. */
static void coverage_write(const struct text_context *screen)
{
    double share = step_time_share(screen->summary->step);
    if (share < 0.25)
        line_print(screen->output, STYLE_YELLOW,
                   "These steps hold only %s of the GPU time: --tree shows all of it",
                   percent_text(share).text);
}

static void step_write(const struct text_context *screen)
{
    const struct summary *summary = screen->summary;
    const struct step *step = summary->step;
    fputc('\n', screen->output->file);
    struct strbuf title = {""};
    if (step->kind == STEP_NONE)
        strbuf_join(&title, "Totals of the whole run");
    else
        strbuf_join(&title, "A step is %.300s · mean of %s", step->description,
                    count_text(step->count).text);
    if (step_ending_text(step))
        strbuf_join(&title, "%s", step_ending_text(step));
    if (step->timing != TIMING_NONE)
        strbuf_join(&title, "%s", timing_name(step->timing));
    if (step->estimated)
        strbuf_join(&title, "~ marks an estimate");
    line_print(screen->output, STYLE_BOLD, "%s", title.text);

    struct strbuf facts = {""};
    if (!isnan(summary->step_gpu_ns))
        strbuf_join(&facts, "%s%s%s of GPU work", step->has_untimed_work ? "at least " : "",
                    step->estimated ? "~" : "",
                    duration_text(known_round(summary->step_gpu_ns)).text);
    if (!isnan(summary->step_host_ns))
        strbuf_join(&facts, "%s on the host%s",
                    duration_text(known_round(summary->step_host_ns)).text,
                    summary->host_has_captures ? ", captures included" : "");
    count_add(&facts, summary->step_kernels, "kernel", "kernels");
    count_add(&facts, summary->step_copies, "copy", "copies");
    count_add(&facts, step->graph ? 0 : summary->step_replays, "replay", "replays");
    count_add(&facts, summary->step_syncs, "sync", "syncs");
    if (summary->step_has_uncounted)
        strbuf_join(&facts, "uncounted work in conditionals");
    if (summary->step_has_overflow)
        strbuf_join(&facts, "uncounted work in (overflow)");

    if (*facts.text)
        line_print(screen->output, STYLE_PLAIN, "%s", facts.text);

    if (step->has_untimed_work && !isnan(summary->step_gpu_ns))
        line_print(screen->output, STYLE_YELLOW,
                   "Some of this work was never measured: times and shares are of the rest");
    if (summary->step_is_prorated)
        line_print(
            screen->output, STYLE_YELLOW,
            "--scope holds only some of a graph's replays: its kernels' times are shared out");
    outliers_write(screen);
    coverage_write(screen);

    struct strbuf others = {""};
    for (size_t i = 0; i < step->other_count && i < MAX_OTHER_STEPS; i++)
        strbuf_join(&others, "--step '%.100s' (%s run%s)", step->others[i]->inner_path,
                    count_text(step->others[i]->stats.count).text,
                    plural(step->others[i]->stats.count));
    if (*others.text)
        line_print(screen->output, STYLE_DIM, "Other steps: %s", others.text);
}

static bool row_is_estimated(const struct step *step, const struct breakdown_row *row)
{
    return step->estimated && row->timing != TIMING_EAGER;
}

static void row_add(struct table *table, const struct step *step, enum breakdown_kind kind,
                    const struct breakdown_row *row)
{
    table_cell(table, row->short_name);
    table_cell_format(table, "%s%s", row_is_estimated(step, row) ? "~" : "",
                      duration_text(known_round(row->gpu_ns)).text);
    table_cell(table, percent_text(row->share).text);
    table_cell(table, kind == BY_KERNEL ? NULL : bar_text(row->share).text);
    table_cell(table, runs_text(row->runs).text);
    table_cell(table, timing_may_mix(step->timing) ? timing_name(row->timing) : NULL);
    table_cell(table, rate_text(row->elements_per_s, "").text);
    table_cell(table, rate_text(row->bytes_per_s, "B/s").text);
    table_cell(table, kind == BY_KERNEL ? row->heaviest->path : NULL);
}

/* The rows that do not fit, in one. Scopes may nest, so theirs have no sum. */
static void rest_write(const struct text_context *screen, enum breakdown_kind kind, size_t shown)
{
    const struct breakdown *breakdown = &screen->summary->by[kind];
    const struct breakdown_row *last = &breakdown->rows[breakdown->row_count - 1];
    const struct step *step = screen->summary->step;
    double rest_ns = 0;
    bool is_estimated = false;
    for (const struct breakdown_row *row = &breakdown->rows[shown]; row <= last; row++) {
        rest_ns += row->gpu_ns;
        is_estimated |= row_is_estimated(step, row);
    }
    if (kind == BY_LAYER || kind == BY_BRICK || kind == BY_SCOPE)
        line_print(screen->output, STYLE_DIM, "  … %zu more, down to %s%s",
                   breakdown->row_count - shown, row_is_estimated(step, last) ? "~" : "",
                   duration_text(known_round(last->gpu_ns)).text);
    else
        line_print(screen->output, STYLE_DIM, "  … %zu more, %s%s in all",
                   breakdown->row_count - shown, is_estimated ? "~" : "",
                   duration_text(known_round(rest_ns)).text);
}

static void breakdown_write(const struct text_context *screen, enum breakdown_kind kind,
                            size_t max_rows)
{
    static const char *const headings[BREAKDOWN_COUNT] = {
        [BY_CATEGORY] = "category", [BY_OP] = "op",       [BY_LAYER] = "layer",
        [BY_BRICK] = "brick",       [BY_SCOPE] = "scope", [BY_KERNEL] = "kernel",
    };
    const struct breakdown *breakdown = &screen->summary->by[kind];
    if (breakdown->row_count == 0)
        return;
    struct table table = {0};
    name_column_add(&table, headings[kind]);
    table_column(&table, "GPU time", COLUMN_FIGURE);
    table_column(&table, " share", COLUMN_FIGURE);
    table_column(&table, "          ", COLUMN_NAME);
    table_column(&table, "runs", COLUMN_FIGURE);
    table_column(&table, "timing", COLUMN_NAME);
    table_column(&table, "elements/s", COLUMN_FIGURE);
    table_column(&table, "bandwidth", COLUMN_FIGURE);
    table_column(&table, "slowest in", COLUMN_PATH);
    size_t shown = breakdown->row_count > max_rows + 1 ? max_rows : breakdown->row_count;
    for (size_t i = 0; i < shown; i++)
        row_add(&table, screen->summary->step, kind, &breakdown->rows[i]);
    fputc('\n', screen->output->file);
    table_finish(&table, screen->output, screen->columns);
    if (shown < breakdown->row_count)
        rest_write(screen, kind, shown);
}

static bool has_ops(const struct breakdown *ops)
{
    for (size_t i = 1; i < ops->row_count; i++)
        if (strcmp(ops->rows[i].name, ops->rows[0].name) != 0)
            return true;
    return false;
}

/* To keep to one screen, ops and plain scopes stand in only where the program's names give less. */
static void breakdowns_write(const struct text_context *screen)
{
    const struct breakdown *by = screen->summary->by;
    if (by[BY_CATEGORY].row_count > 0)
        breakdown_write(screen, BY_CATEGORY, screen->max_rows);
    else if (has_ops(&by[BY_OP]))
        breakdown_write(screen, BY_OP, screen->max_rows);
    breakdown_write(screen, BY_LAYER, screen->max_rows);
    breakdown_write(screen, BY_BRICK, screen->max_rows);
    if (by[BY_LAYER].row_count == 0 || by[BY_BRICK].row_count == 0)
        breakdown_write(screen, BY_SCOPE, screen->max_rows);
    breakdown_write(screen, BY_KERNEL, screen->max_rows);
}

void summary_write(const struct summary *summary, const struct output *output, size_t max_rows)
{
    const struct text_context screen = {
        .summary = summary,
        .trace = summary->step->trace,
        .output = output,
        .columns = output_columns(output, DEFAULT_COLUMNS),
        .max_rows = max_rows,
    };
    run_write(&screen);
    gpu_write(&screen);
    graphs_write(&screen);
    step_write(&screen);
    breakdowns_write(&screen);
    if (caveats_exist(screen.trace)) {
        fputc('\n', output->file);
        caveats_write(output, screen.trace);
    }
}

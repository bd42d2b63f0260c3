#include "cmd/command.h"
#include "report/reports.h"

#include <math.h>
#include <stdlib.h>

static bool quantiles_parse(struct stats *stats, const char *list, struct error *err)
{
    for (const char *next = list; *next;) {
        char *end;
        double part = strtod(next, &end);
        if (end == next || (*end && (*end != ',' || !end[1])) || !(part >= 0 && part <= 1))
            return error_set(
                err, "--quantiles takes numbers from 0 to 1, such as 0.25,0.75, and not '%s'",
                list);
        if (stats->quantile_count == MAX_QUANTILES)
            return error_set(err, "--quantiles takes at most %d numbers", MAX_QUANTILES);
        stats->quantiles[stats->quantile_count++] = part;
        next = *end ? end + 1 : end;
    }
    return true;
}

/* Scopes, unless the program has none with GPU work. */
static enum grouping default_grouping(const struct trace *trace)
{
    for (size_t i = 0; i < trace->node_count; i++)
        if (node_is_scope(&trace->nodes[i]) && is_known(trace->nodes[i].stats.total_ns))
            return GROUP_SCOPE;
    return GROUP_KERNEL;
}

static bool sampling_read(struct sampling *sampling, const struct report *report, struct error *err)
{
    const struct arguments *arguments = report->arguments;
    *sampling = (struct sampling){
        .trace = report->trace,
        .selection = report->selection,
        .host_time = argument_flag(arguments, "host"),
    };
    int grouping = (int)(sampling->host_time ? GROUP_SCOPE : default_grouping(report->trace));
    if (!argument_choice(arguments, "by", &grouping, err) ||
        !argument_integer(arguments, "skip", 0, INT64_MAX, &sampling->skip, err))
        return false;
    sampling->grouping = (enum grouping)grouping;
    return !sampling->host_time || grouping == GROUP_SCOPE || grouping == GROUP_BRICK ||
           error_set(err, "only scopes have a host time, so --host needs --by scope or --by brick");
}

static bool peaks_read(struct peaks *peaks, const struct report *report, struct error *err)
{
    int precision = PRECISION_FLOAT32;
    double tflops = NAN;
    double gbps = NAN;
    if (!argument_choice(report->arguments, "precision", &precision, err) ||
        !argument_real(report->arguments, "peak-tflops", 1e-6, 1e9, &tflops, err) ||
        !argument_real(report->arguments, "peak-gbps", 1e-6, 1e9, &gbps, err))
        return false;
    *peaks = peaks_find(report->trace, (enum precision)precision, tflops * 1e12, gbps * 1e9);
    return true;
}

static enum status stats_report(struct report *report, struct error *err)
{
    const struct arguments *arguments = report->arguments;
    const char *quantiles = argument_text(arguments, "quantiles");
    struct report_options options;
    if (!report_options_read(report->arguments, &options, err))
        return STATUS_ERROR;
    struct stats stats = {0};
    if (!quantiles_parse(&stats, quantiles ? quantiles : "0.9,0.99", err) ||
        !sampling_read(&stats.sampling, report, err) || !peaks_read(&stats.peaks, report, err))
        return STATUS_ERROR;
    struct step *step = arguments->step ? step_choose(report->trace, arguments->step, err)
                                        : step_of_whole_run(report->trace);
    stats.sampling.step = step;
    if (step && samples_collect(&stats.samples, &stats.sampling, err)) {
        document_write(stats_document(&stats, &options), &report->output, err);
    }
    samples_free(&stats.samples);
    step_free(step);
    return STATUS_OK;
}

const struct command verb_stats = {
    .name = "stats",
    .usage = "stats DB [options]",
    .summary = "Count, extremes, mean, median and quantiles of times, and the roofline",
    .description = "Text has the largest totals.  Eager and replayed runs have rows of their own.",
    .examples = "graphexport stats db.sqlite --scope step --depth 1 --skip 3\n"
                "graphexport stats db.sqlite --by kernel --quantiles 0.2,0.8\n"
                "graphexport stats db.sqlite --by brick --precision bfloat16",
    .shared_options =
        OPTION_OUTPUT | OPTION_GRAPH | OPTION_SCOPE | OPTION_STEP | OPTION_DEPTH | OPTION_JSON,
    .options =
        (const struct command_option[]){
            {"by", "scope|brick|kernel|op|graph", "what a row stands for; scope by default"},
            {"quantiles", "Q,...", "each from 0 to 1; 0.9,0.99 by default"},
            {"top", "N", "rows of each table; 0 for all"},
            {"skip", "N", "leave out the first N runs of each scope, launch and graph"},
            {"step", "GLOB", "count only what ran in this scope, with its replays"},
            {"host", NULL, "take the host's time in each scope instead of the GPU's"},
            {"precision", "float32|tf32|float16|bfloat16|float8", "what the peak FLOP/s assumes"},
            {"peak-tflops", "X", "the device's peak, in TFLOP/s"},
            {"peak-gbps", "X", "its peak memory bandwidth, in GB/s"},
            {0},
        },
    .report = stats_report,
};

#include "export/dot/diff.h"
#include "cmd/command.h"
#include "export/html/page.h"
#include "report/caveats.h"
#include "report/reports.h"

#include <math.h>

static const double max_percent = 1e6;

static void report_write(const struct output *output, const struct diff *diff,
                         const struct arguments *arguments, struct error *err)
{
    struct report_options options;
    if (argument_flag(arguments, "dot")) {
        caveats_warn(diff->sides[SIDE_A].trace);
        caveats_warn(diff->sides[SIDE_B].trace);
        diff_write_dot(output->file, diff);
    } else if (argument_flag(arguments, "html")) {
        page_write_diff(output->file, diff, err);
    } else if (report_options_read(arguments, &options, err)) {
        document_write(diff_document(diff, &options), output, err);
    }
}

static enum status traces_compare(const struct trace *const traces[SIDE_COUNT], double percent,
                                  const struct arguments *arguments, struct error *err)
{
    const char *own_glob = argument_text(arguments, "step-b");
    struct diff_options options = {{arguments->step, own_glob ? own_glob : arguments->step},
                                   arguments->filter.graphs};
    struct diff *diff = diff_create(traces, &options, err);
    struct output output = {0};
    enum status status = STATUS_ERROR;
    if (diff && (isnan(percent) || diff_limit_slowdown(diff, percent / 100, err)) &&
        output_open(&output, arguments->output, err)) {
        report_write(&output, diff, arguments, err);
        status = diff->changes.count > 0 || diff_is_too_slow(diff) ? STATUS_FOUND : STATUS_OK;
    }
    output_close(&output, err);
    diff_free(diff);
    return status;
}

static enum status diff_run(const struct arguments *arguments, struct error *err)
{
    double percent = NAN;
    if (!argument_real(arguments, "max-slowdown", 0, max_percent, &percent, err))
        return STATUS_ERROR;
    if (arguments->json + argument_flag(arguments, "dot") + argument_flag(arguments, "html") > 1) {
        error_set(err, "diff writes one format at a time: give --json, --dot or --html");
        return STATUS_ERROR;
    }
    struct trace *before = trace_open(arguments->operands[0], err);
    struct trace *after = before ? trace_open(arguments->operands[1], err) : NULL;
    enum status status =
        after ? traces_compare((const struct trace *[]){before, after}, percent, arguments, err)
              : STATUS_ERROR;
    trace_close(after);
    trace_close(before);
    return status;
}

const struct command verb_diff = {
    .name = "diff",
    .usage = "diff A B [options]",
    .summary = "What changed in a step from one run to another",
    .description = "Lists differences of structure, then of time, largest effect first. The status "
                   "is 1 if the\nstructure differs; time counts only with --max-slowdown.",
    .examples = "graphexport diff before.sqlite after.sqlite\n"
                "graphexport diff main.sqlite branch.sqlite --max-slowdown 5\n"
                "graphexport diff before.sqlite after.sqlite --dot | dot -Tsvg > diff.svg",
    .shared_options = OPTION_OUTPUT | OPTION_GRAPH | OPTION_STEP | OPTION_JSON,
    .options =
        (const struct command_option[]){
            {"graph", "ID|GLOB", "take a replay of this graph as the step"},
            {"step-b", "GLOB", "the step's scope in B, if it has another name there"},
            {"max-slowdown", "PERCENT", "also fail if B's step takes this much more GPU time"},
            {"top", "N", "rows of each table; 0 for all"},
            {"dot", NULL, "draw the changed work and its neighbours, for Graphviz"},
            {"html", NULL, "write one page that shows both runs, with the changes marked"},
            {0},
        },
    .min_operands = 2,
    .max_operands = 2,
    .run = diff_run,
};

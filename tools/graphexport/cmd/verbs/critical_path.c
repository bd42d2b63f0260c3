#include "export/dot/critical_path.h"
#include "cmd/step_option.h"
#include "report/caveats.h"
#include "report/reports.h"

static bool options_read(const struct arguments *arguments, struct report_options *options,
                         struct error *err)
{
    if (arguments->step && arguments->filter.graphs)
        return error_set(err, "give critical-path either a scope, with --step, or a --graph");
    if (arguments->json && argument_flag(arguments, "dot"))
        return error_set(err, "--dot cannot go with --json");
    return report_options_read(arguments, options, err);
}

static enum status critical_path_report(struct report *report, struct error *err)
{
    struct report_options options;
    if (!options_read(report->arguments, &options, err))
        return STATUS_ERROR;
    struct step *step = step_of_report(report, err);
    struct critical_path *path = step ? critical_path_find(step, err) : NULL;
    if (path && argument_flag(report->arguments, "dot"))
        critical_path_draw(report->output.file, path, err);
    else if (path)
        document_write(critical_path_document(path, &options), &report->output, err);
    else if (step)
        caveats_warn(report->trace); /* they may tell why nothing was measured */
    critical_path_free(path);
    step_free(step);
    return STATUS_OK;
}

const struct command verb_critical_path = {
    .name = "critical-path",
    .usage = "critical-path DB [options]",
    .summary = "The longest chain of dependent work in a step, with slack and gaps",
    .description =
        "It follows a CUDA graph's edges, and for eager work the order on each stream and the\n"
        "waits between streams. Of the last few steps, it takes the one of median length.",
    .examples = "graphexport critical-path db.sqlite\n"
                "graphexport critical-path db.sqlite --step 'eager/step' --all\n"
                "graphexport critical-path db.sqlite --graph 1 --dot | dot -Tsvg > path.svg",
    .shared_options = OPTION_OUTPUT | OPTION_GRAPH | OPTION_STEP | OPTION_JSON,
    .options =
        (const struct command_option[]){
            {"graph", "IDS|GLOB", "take a replay of this graph, or of the busiest of several"},
            {"top", "N", "rows of each table; 10 by default, and all in JSON"},
            {"all", NULL, "list every operation"},
            {"dot", NULL, "draw the step's graphs with the path in red"},
            {0},
        },
    .report = critical_path_report,
};

#include "analysis/summary.h"
#include "cmd/step_option.h"

enum {
    DEFAULT_ROWS = 5
};

static enum status summary_report(struct report *report, struct error *err)
{
    const struct arguments *arguments = report->arguments;
    int64_t max_rows = arguments->json ? INT32_MAX : DEFAULT_ROWS;
    if (!argument_integer(arguments, "top", 1, INT32_MAX, &max_rows, err))
        return STATUS_ERROR;
    struct step *step = step_of_summary(report, err);
    if (!step)
        return STATUS_ERROR;

    struct summary *summary = summary_create(step, report->selection);
    if (arguments->json)
        json_print(report->output.file, summary_json(summary, (size_t)max_rows));
    else
        summary_write(summary, &report->output, (size_t)max_rows);
    summary_free(summary);
    step_free(step);
    return STATUS_OK;
}

const struct command format_summary = {
    .name = "summary",
    .usage = "DB [--summary] [options]",
    .summary = "Where the time goes, on one screen",
    .description = "The GPU's busy and idle time, the graphs, and a mean step by category, layer,\n"
                   "brick and kernel. For this report as JSON, give --summary --json.",
    .examples = "graphexport db.sqlite\n"
                "graphexport db.sqlite --step 'eager/step' --top 20\n"
                "graphexport db.sqlite --scope 'layer 3'",
    .shared_options = OPTION_OUTPUT | OPTION_GRAPH | OPTION_SCOPE | OPTION_STEP | OPTION_JSON,
    .options =
        (const struct command_option[]){
            {"top", "N", "rows of each table; 5 by default, and all in JSON"},
            {0},
        },
    .report = summary_report,
};

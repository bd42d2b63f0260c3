#include "cmd/step_option.h"
#include "report/reports.h"

static enum status summary_report(struct report *report, struct error *err)
{
    struct report_options options;
    if (!report_options_read(report->arguments, &options, err))
        return STATUS_ERROR;
    struct step *step = step_of_summary(report, err);
    if (!step)
        return STATUS_ERROR;

    struct summary *summary = summary_create(step, report->selection);
    document_write(summary_document(summary, &options), &report->output, err);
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

#include "cmd/invocation.h"
#include "report/reports.h"

static enum status report_run(struct invocation *invocation, struct error *err)
{
    struct step *step =
        invocation_open(invocation, err) ? invocation_summary_step(invocation, err) : NULL;
    if (!step)
        return STATUS_ERROR;
    struct summary *summary = summary_create(step, invocation->selection);
    invocation_write(invocation, summary_document(summary, &invocation->report), err);
    summary_free(summary);
    step_free(step);
    return STATUS_OK;
}

const struct command verb_report = {
    .name = "report",
    .operands = "DB",
    .summary = "Where the time goes, on one screen",
    .description = "The GPU's busy and idle time, the graphs, and a mean step by category, layer,\n"
                   "brick and kernel. With --graph, the step is a replay of the busiest of them.",
    .examples = "graphexport report db.sqlite\n"
                "graphexport report db.sqlite --step 'eager/step' --top 20\n"
                "graphexport report db.sqlite --scope 'layer 3' --json",
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = OPTIONS_OF_REPORT | OPTION_STEP | OPTION_GRAPH | OPTION_SCOPE,
    .formats = FORMATS_OF_REPORT,
    .default_format = FORMAT_TEXT,
    .run = report_run,
};

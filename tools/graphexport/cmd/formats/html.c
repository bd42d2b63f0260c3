#include "cmd/command.h"
#include "cmd/step_option.h"
#include "export/html/page.h"

static enum status html_report(struct report *report, struct error *err)
{
    struct step *step = step_choose(report->trace, report->arguments->step, err);
    struct step *summary_step = step ? step_of_summary(report, err) : NULL;
    struct run run = {step, summary_step, &report->arguments->filter, report->selection};
    if (summary_step)
        page_write(report->output.file, &run, err);
    step_free(summary_step);
    step_free(step);
    return STATUS_OK;
}

const struct command format_html = {
    .name = "html",
    .usage = "DB --html [-o FILE] [options]",
    .summary = "One page to explore in a browser, which works offline",
    .description = "It holds the summary, the findings, the graphs, a timeline and a kernel "
                   "table.\nGraphviz's dot lays out the graphs; the rest works without it.",
    .examples = "graphexport db.sqlite --html -o report.html\n"
                "graphexport db.sqlite --html --graph 1 --scope 'layer 3' -o layer.html",
    .shared_options = OPTION_OUTPUT | OPTION_GRAPH | OPTION_SCOPE | OPTION_STEP | OPTION_UNIQUE,
    .report = html_report,
};

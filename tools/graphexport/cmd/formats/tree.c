#include "cmd/command.h"
#include "report/reports.h"

static enum status tree_report(struct report *report, struct error *err)
{
    struct report_options options;
    if (!report_options_read(report->arguments, &options, err))
        return STATUS_ERROR;
    struct tree_options tree = {report->arguments->fold, report->arguments->labels_op};
    document_write(tree_document(report->trace, report->selection, &tree, &options),
                   &report->output, err);
    return STATUS_OK;
}

const struct command format_tree = {
    .name = "tree",
    .usage = "DB --tree [options]",
    .summary = "Each graph's layers, bricks and kernels, with their time",
    .description = "A total marked ~ is estimated from the runs that were measured.",
    .examples = "graphexport db.sqlite --tree --fold\n"
                "graphexport db.sqlite --tree --graph 1 --scope 'layer 3' --depth 2",
    .shared_options = OPTION_OUTPUT | OPTION_GRAPH | OPTION_SCOPE | OPTION_DEPTH | OPTION_FOLD |
                      OPTION_UNIQUE | OPTION_LABELS | OPTION_JSON,
    .options =
        (const struct command_option[]){
            {"top", "N", "the N rows with most GPU time; 0 for all"},
            {0},
        },
    .report = tree_report,
};

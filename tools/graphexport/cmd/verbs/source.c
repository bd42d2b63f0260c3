/* graphexport source: from a kernel's name to its definition, lines, samples and PTX. */
#include "cmd/command.h"
#include "export/ptx.h"
#include "report/reports.h"

static enum status report_source(struct report *report, struct error *err)
{
    struct report_options options;
    if (!report_options_read(report->arguments, &options, err))
        return STATUS_ERROR;
    const char *pattern = report->arguments->operands[1];
    struct source_options source = {pattern != NULL, argument_flag(report->arguments, "ptx")};
    if (source.with_ptx && !pattern) {
        error_set(err, "--ptx needs a kernel: `graphexport source %s` lists them",
                  report->trace->path);
        return STATUS_ERROR;
    }
    struct kernel_list list;
    bool is_found = kernel_list_find(&list, report->trace, report->selection, pattern, err);
    if (is_found && source.with_ptx && options.format == REPORT_TEXT)
        ptx_write(&report->output, report->trace, &list, err);
    else if (is_found)
        document_write(
            source_document(report->trace, report->selection, &list, &source, &options, err),
            &report->output, err);
    kernel_list_free(&list);
    return STATUS_OK;
}

const struct command verb_source = {
    .name = "source",
    .usage = "source DB [KERNEL] [options]",
    .summary = "A kernel's definition, source lines, hot lines and PTX",
    .description =
        "KERNEL is a name, a part of one, a glob or a code hash; without it, all kernels\n"
        "are listed. Record with --lines for lines and PTX, --pc-sampling for hot lines,\n"
        "and --stacks for the host lines that launched it.",
    .examples = "graphexport source db.sqlite\n"
                "graphexport source db.sqlite rms_norm\n"
                "graphexport source db.sqlite rms_norm --ptx -o module.ptx",
    .shared_options = OPTION_OUTPUT | OPTION_GRAPH | OPTION_SCOPE | OPTION_DEPTH | OPTION_JSON,
    .options =
        (const struct command_option[]){
            {"top", "N", "rows of each table; 0 for all"},
            {"ptx", NULL, "write the PTX of the kernel's module"},
            {"depth", "N", "show N levels of inlined code; 1 is the kernel's own lines"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 2,
    .report = report_source,
};

#include "cmd/invocation.h"
#include "export/ptx.h"
#include "report/reports.h"

static enum status source_run(struct invocation *invocation, struct error *err)
{
    const struct arguments *arguments = &invocation->arguments;
    const char *pattern = arguments->operands[1];
    struct source_options options = {pattern != NULL, argument_flag(arguments, "ptx")};
    if (options.with_ptx && !pattern)
        error_set(err, "--ptx needs a kernel: `graphexport source %s` lists them",
                  arguments->operands[0]);
    if (error_is_set(err) || !invocation_open(invocation, err))
        return STATUS_ERROR;

    struct step_profile *profile =
        invocation->step || invocation->kind ? invocation_profile_or_run(invocation, err) : NULL;
    if (error_is_set(err))
        return STATUS_ERROR;

    const struct trace *trace = invocation->trace;
    const struct selection *selection = invocation->selection;
    struct kernel_list list;
    bool is_found = kernel_list_find(&list, trace, profile, selection, pattern, err);
    if (is_found && !(options.with_ptx && invocation->destination.format == FORMAT_TEXT))
        invocation_write(
            invocation,
            source_document(trace, selection, &list, &options, &invocation->report, err), err);
    else if (is_found && invocation_output(invocation, err))
        ptx_write(&invocation->output, trace, &list, err);
    kernel_list_free(&list);
    step_profile_free(profile);
    return STATUS_OK;
}

const struct command verb_source = {
    .name = "source",
    .operands = "DB [KERNEL]",
    .summary = "A kernel's definition, source lines, hot lines and PTX",
    .description =
        "KERNEL is a name, a part of one, a glob or a code hash; without it, all kernels\n"
        "are listed. Record with --lines for lines and PTX, --pc-sampling for hot lines,\n"
        "and --stacks for the host lines that launched it.",
    .examples = "graphexport source db.sqlite\n"
                "graphexport source db.sqlite rms_norm\n"
                "graphexport source db.sqlite rms_norm --ptx -o module.ptx",
    .min_operands = 1,
    .max_operands = 2,
    .shared_options = OPTIONS_OF_REPORT | OPTION_STEP | OPTION_GRAPH | OPTION_SCOPE | OPTION_DEPTH,
    .options =
        (const struct command_option[]){
            {"ptx", NULL, "write the PTX of the kernel's module", FORMAT_TEXT | FORMAT_JSON},
            {"depth", "N", "show N levels of inlined code; 1 is the kernel's own lines"},
            {0},
        },
    .formats = FORMATS_OF_REPORT,
    .default_format = FORMAT_TEXT,
    .run = source_run,
};

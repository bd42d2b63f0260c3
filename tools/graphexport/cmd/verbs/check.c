#include "cmd/command.h"
#include "report/reports.h"

#include <stdlib.h>
#include <string.h>

static bool ignored_read(const struct arguments *arguments, bool *ignored, struct error *err)
{
    const char *code;
    for (size_t nth = 0; (code = argument_nth(arguments, "ignore", nth)); nth++) {
        enum finding_kind kind = 0;
        while (kind < FINDING_KIND_COUNT && strcmp(finding_code(kind), code) != 0)
            kind++;
        if (kind == FINDING_KIND_COUNT)
            return error_set(err,
                             "--ignore '%s' is not the code of a finding; `graphexport check "
                             "--help` lists them",
                             code);
        if (kind == FINDING_NOT_REPLAYED)
            return error_set(err, "--ignore cannot take %s: leave out --require-graph instead",
                             code);
        ignored[kind] = true;
    }
    return true;
}

static void required_read(const struct arguments *arguments, struct check_options *options)
{
    const char *glob;
    size_t capacity = 0;
    while ((glob = argument_nth(arguments, "require-graph", options->required_count))) {
        options->required_globs =
            memory_grow(options->required_globs, options->required_count, &capacity, sizeof glob);
        options->required_globs[options->required_count++] = glob;
    }
}

static enum status check_report(struct report *report, struct error *err)
{
    const struct arguments *arguments = report->arguments;
    struct check_options options = {0};
    if (!ignored_read(arguments, options.ignored, err))
        return STATUS_ERROR;
    required_read(arguments, &options);

    struct step *step = step_choose(report->trace, arguments->step, err);
    struct findings *findings = step ? findings_create(step, &options, err) : NULL;
    struct report_options format;
    if (findings && report_options_read(arguments, &format, err))
        document_write(check_document(findings, &format), &report->output, err);

    enum status status = findings && findings->count > 0 ? STATUS_FOUND : STATUS_OK;
    findings_free(findings);
    step_free(step);
    free(options.required_globs);
    return status;
}

const struct command verb_check = {
    .name = "check",
    .usage = "check DB [--require-graph GLOB] [options]",
    .summary = "Whether a run's timings can be trusted, and what wastes its time",
    .description =
        "Gives each finding with its scope, cost and remedy. The status is 1 if there is any.\n"
        "The codes are failed_capture, not_replayed, lost_records, unbalanced_scopes,\n"
        "never_launched, rebuilt_graph, host_round_trip, host_sync, pageable_copy,\n"
        "cast_round_trip and cast_heavy.",
    .examples = "graphexport check db.sqlite\n"
                "graphexport check db.sqlite --require-graph 'bench*' --ignore host_sync",
    .shared_options = OPTION_OUTPUT | OPTION_STEP | OPTION_JSON,
    .options =
        (const struct command_option[]){
            {"require-graph", "GLOB", "fail if such a scope or kernel ran eagerly after warm-up"},
            {"top", "N", "rows of each table; 0 for all"},
            {"ignore", "CODE", "leave out findings of this kind; both options may be repeated"},
            {0},
        },
    .report = check_report,
};

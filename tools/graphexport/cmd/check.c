#include "cmd/invocation.h"
#include "report/reports.h"

#include <stdlib.h>
#include <string.h>

static bool code_ignore(const char *code, bool *ignored, struct error *err)
{
    enum finding_kind kind = 0;
    while (kind < FINDING_KIND_COUNT && value_choice(code, finding_code(kind)) != 0)
        kind++;
    if (kind == FINDING_KIND_COUNT)
        return error_set(
            err,
            "--ignore '%s' is not the code of a finding; `graphexport check --help` lists them",
            code);
    if (kind == FINDING_NOT_REPLAYED)
        return error_set(err, "--ignore cannot take %s: leave out --require-graph instead", code);
    ignored[kind] = true;
    return true;
}

static bool ignored_read(const struct arguments *arguments, bool *ignored, struct error *err)
{
    const char *list;
    for (size_t nth = 0; (list = argument_nth(arguments, "ignore", nth)); nth++) {
        char *codes = memory_text(list), *rest = codes;
        while (rest && !error_is_set(err))
            code_ignore(strsep(&rest, ","), ignored, err);
        free(codes);
    }
    return !error_is_set(err);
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

static bool budgets_read(const struct arguments *arguments, struct check_options *options,
                         struct arena *arena, struct error *err)
{
    static const struct unit units[] = {
        {"ns nsec nanosecond nanoseconds", 1},
        {"us µs μs usec microsecond microseconds", 1e3},
        {"ms msec millisecond milliseconds", 1e6},
        {"s sec secs second seconds", 1e9},
        {0},
    };
    static const struct measure_type type = {
        units, 0, 1e17, "GLOB=TIME with a unit, such as 'attention=250us' or 'step=1.5ms'"};
    size_t capacity = 0;
    for (const char *text; (text = argument_nth(arguments, "budget", options->budget_count));) {
        const char *glob, *value = assignment_split(text, &glob, arena);
        double limit_ns;
        if (!measure_read("budget", text, value, &type, &limit_ns, err))
            return false;
        APPEND(options->budgets, options->budget_count, capacity) =
            (struct budget){glob ? glob : "step", known_round(limit_ns)};
    }
    return true;
}

static enum status check_run(struct invocation *invocation, struct error *err)
{
    const struct arguments *arguments = &invocation->arguments;
    struct check_options options = {.only_chosen_kind = invocation->kind != NULL};
    struct arena arena = {0};
    required_read(arguments, &options);
    struct findings *findings = NULL;
    if (ignored_read(arguments, options.ignored, err) &&
        budgets_read(arguments, &options, &arena, err) && invocation_steps(invocation, err))
        findings = findings_create(invocation->steps, invocation->selection, &options, err);
    if (findings)
        invocation_write(invocation, check_document(findings, &invocation->report), err);

    bool has_failed =
        findings && (findings->count > findings->advice_count || findings->missed_count > 0);
    findings_free(findings);
    free(options.required_globs);
    free(options.budgets);
    arena_free(&arena);
    return has_failed ? STATUS_FOUND : STATUS_OK;
}

const struct command verb_check = {
    .name = "check",
    .operands = "DB",
    .summary = "Whether a run's timings can be trusted, and what wastes its time",
    .description =
        "Gives each finding with its scope, cost and remedy, by the time that a step would gain.\n"
        "It looks at every kind of step. The status is 1 if any finding is more than advice.\n"
        "The codes are impossible_times, failed_capture, not_replayed, lost_records,\n"
        "unbalanced_scopes, never_launched, rebuilt_graph, host_round_trip, host_sync,\n"
        "pageable_copy, cast_round_trip, cast_heavy, loader_bound, launch_bound and host_bound.",
    .examples = "graphexport check db.sqlite\n"
                "graphexport check db.sqlite --require-graph 'bench*' --ignore host_sync\n"
                "graphexport check db.sqlite --budget step=2ms --budget 'attention=250us'",
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = OPTIONS_OF_REPORT | OPTION_STEP | OPTION_GRAPH | OPTION_SCOPE,
    .options =
        (const struct command_option[]){
            {"require-graph", "GLOB", "fail if such a scope or kernel ran eagerly after warm-up"},
            {"budget", "GLOB=TIME",
             "fail if the step, or such scopes or kernels in it, take longer"},
            {"ignore", "CODE,...", "leave out findings of these kinds; all three may be repeated"},
            {0},
        },
    .formats = FORMATS_OF_REPORT,
    .default_format = FORMAT_TEXT,
    .run = check_run,
};

#include "cmd/dispatch.h"

#include "cmd/arguments.h"
#include "cmd/help.h"

#include <string.h>
#include <unistd.h>

static const struct command *command_find(const struct command *const *commands, const char *name)
{
    while (*commands && strcmp((*commands)->name, name) != 0)
        commands++;
    return *commands;
}

/* The first format that is named. --json counts only if it stands alone: the others take it as a
 * flag. */
static const struct command *format_find(char **words)
{
    const struct command *json = NULL;
    for (; *words && strcmp(*words, "--") != 0; words++) {
        const struct command *format =
            strncmp(*words, "--", 2) == 0 ? command_find(command_formats, *words + 2) : NULL;
        if (format && strcmp(format->name, "json") != 0)
            return format;
        if (format)
            json = format;
    }
    return json;
}

static enum status report_run(const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;
    struct trace *trace = trace_open(arguments->operands[0], err);
    struct selection *selection = trace ? selection_create(trace, &arguments->filter, err) : NULL;
    struct report report = {.arguments = arguments, .trace = trace, .selection = selection};

    enum status status = STATUS_ERROR;
    if (selection && (command->opens_output || output_open(&report.output, arguments->output, err)))
        status = command->report(&report, err);
    output_close(&report.output, err);
    selection_free(selection);
    trace_close(trace);
    return status;
}

/* Refuses `graphexport DB -o report.html`, which would put the summary's text in that file. */
static bool default_output_check(const struct arguments *arguments, struct error *err)
{
    const char *dot = arguments->output ? strrchr(arguments->output, '.') : NULL;
    const struct command *meant = dot ? command_find(command_formats, dot + 1) : NULL;
    if (!arguments->is_default || !meant || meant == arguments->command)
        return true;
    return error_set(err, "%s would get the summary as text: add --%s, or else --summary",
                     arguments->output, meant->name);
}

static enum status command_run(const struct command *command, char **words, struct error *err)
{
    struct arguments arguments;
    enum status status = STATUS_OK;
    if (!arguments_parse(&arguments, command, words, err) || !default_output_check(&arguments, err))
        status = STATUS_ERROR;
    else if (argument_flag(&arguments, "help"))
        help_write_command(stdout, command);
    else
        status = command->report ? report_run(&arguments, err) : command->run(&arguments, err);
    arguments_free(&arguments);
    return status;
}

/* Such as the "stast" of `graphexport stast db.sqlite`. */
static bool is_no_file_name(const char *word)
{
    return word[0] != '-' && !strpbrk(word, "./") && access(word, F_OK) != 0;
}

/* Refuses a line that has no verb in front, but was meant to have a verb or a format. */
static bool word_order_check(char **words, struct error *err)
{
    const char *first = words[0], *second = words[1];
    if (!second)
        return true;
    if (is_no_file_name(first) && command_find(command_formats, first))
        return error_set(err, "%s is a format, not a verb: `graphexport DB --%s`", first, first);
    if (is_no_file_name(first))
        return error_set(err, "'%s' is neither a verb nor a file; see `graphexport --help`", first);
    if (first[0] != '-' && is_no_file_name(second) && command_find(command_verbs, second))
        return error_set(err, "the verb comes first: `graphexport %s %s`", second, first);
    return true;
}

/* On `format` or, if that is NULL, on the verb or format that `topic` names; else the overview. */
static void help_write(const struct command *format, const char *topic)
{
    const struct command *command = format;
    if (!command && topic)
        command = command_find(command_verbs, topic);
    if (!command && topic)
        command = command_find(command_formats, topic);
    if (command)
        help_write_command(stdout, command);
    else
        help_write_overview(stdout);
}

enum status dispatch(char **words, struct error *err)
{
    if (!words[0]) {
        help_write_overview(stderr);
        return STATUS_ERROR;
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("graphexport %s (trace format %d)\n", GRAPHAGENT_VERSION, TRACE_FORMAT_VERSION);
        return STATUS_OK;
    }
    const struct command *verb = command_find(command_verbs, words[0]);
    if (verb)
        return command_run(verb, words + 1, err);

    const struct command *format = format_find(words);
    if (!strcmp(words[0], "--help") || !strcmp(words[0], "-h") || !strcmp(words[0], "help")) {
        help_write(format, words[1]);
        return STATUS_OK;
    }
    if (!word_order_check(words, err))
        return STATUS_ERROR;
    return command_run(format ? format : command_find(command_formats, "summary"), words, err);
}

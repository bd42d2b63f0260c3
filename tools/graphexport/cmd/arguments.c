#include "cmd/arguments.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct given_option {
    const struct command_option *option;
    const char *value; /* "" for a flag */
};

static const struct {
    enum shared_option bit;
    struct command_option option;
} shared_options[] = {
    {OPTION_OUTPUT, {"output", "FILE", "write to FILE instead of stdout"}},
    {OPTION_GRAPH, {"graph", "IDS|GLOB", "only these graphs: ids such as 1,4-6, or names"}},
    {OPTION_SCOPE, {"scope", "GLOB", "only what lies in scopes whose name or path matches"}},
    {OPTION_STEP, {"step", "GLOB", "the scope of which one run is a step"}},
    {OPTION_DEPTH, {"depth", "N", "show N levels of scopes, and sum up what lies deeper"}},
    {OPTION_FOLD, {"fold", NULL, "show repeated layers once"}},
    {OPTION_UNIQUE, {"unique", NULL, "leave out graphs that look like an earlier one"}},
    {OPTION_LABELS, {"labels", "name|op", "label work by its name, or by its operation alone"}},
    {OPTION_JSON, {"json", NULL, "write JSON"}},
};

static const struct command_option help_option = {"help", NULL, "show this help"};

bool command_is_format(const struct command *command)
{
    for (const struct command *const *format = command_formats; *format; format++)
        if (*format == command)
            return true;
    return false;
}

static bool command_defines(const struct command *command, const char *name)
{
    for (const struct command_option *own = command->options; own && own->name; own++)
        if (strcmp(own->name, name) == 0)
            return true;
    return false;
}

const struct command_option *command_nth_option(const struct command *command, size_t nth)
{
    for (const struct command_option *own = command->options; own && own->name; own++)
        if (nth-- == 0)
            return own;
    for (size_t i = 0; i < ARRAY_COUNT(shared_options); i++) {
        const struct command_option *shared = &shared_options[i].option;
        if ((command->shared_options & shared_options[i].bit) &&
            !command_defines(command, shared->name) && nth-- == 0)
            return shared;
    }
    return nth == 0 ? &help_option : NULL;
}

static const struct command_option *option_find(const struct command *command, const char *name,
                                                size_t length)
{
    const struct command_option *option;
    for (size_t i = 0; (option = command_nth_option(command, i)); i++)
        if (strlen(option->name) == length && strncmp(option->name, name, length) == 0)
            break;
    return option;
}

const char *argument_nth(const struct arguments *arguments, const char *name, size_t nth)
{
    for (size_t i = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].option->name, name) == 0 && nth-- == 0)
            return arguments->given[i].value;
    return NULL;
}

const char *argument_text(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->given_count; i-- > 0;)
        if (strcmp(arguments->given[i].option->name, name) == 0)
            return arguments->given[i].value;
    return NULL;
}

bool argument_flag(const struct arguments *arguments, const char *name)
{
    return argument_text(arguments, name) != NULL;
}

bool argument_integer(const struct arguments *arguments, const char *name, int64_t min, int64_t max,
                      int64_t *value, struct error *err)
{
    const char *text = argument_text(arguments, name);
    if (!text)
        return true;
    char *end;
    errno = 0;
    int64_t parsed = strtoll(text, &end, 10);
    if (end != text && !*end && !errno && parsed >= min && parsed <= max) {
        *value = parsed;
        return true;
    }
    if (max >= INT32_MAX && parsed <= max && !errno)
        return error_set(err, "--%s takes a whole number of at least %" PRId64 ", not '%s'", name,
                         min, text);
    return error_set(err, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                     name, min, max, text);
}

bool argument_real(const struct arguments *arguments, const char *name, double min, double max,
                   double *value, struct error *err)
{
    const char *text = argument_text(arguments, name);
    if (!text)
        return true;
    char *end;
    double parsed = strtod(text, &end);
    if (end == text || *end || !(parsed >= min && parsed <= max))
        return error_set(err, "--%s takes a number from %g to %g, not '%s'", name, min, max, text);
    *value = parsed;
    return true;
}

bool argument_choice(const struct arguments *arguments, const char *name, int *index,
                     struct error *err)
{
    const char *text = argument_text(arguments, name);
    if (!text)
        return true;
    const char *choices = option_find(arguments->command, name, strlen(name))->value_name;
    const char *choice = choices;
    for (int i = 0; *choice; i++) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(text) && strncmp(choice, text, length) == 0) {
            *index = i;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return error_set(err, "--%s takes %s, not '%s'", name, choices, text);
}

/* Reads the option at `**cursor`, and leaves the cursor on its last word. */
static bool option_parse(struct arguments *arguments, char ***cursor, struct error *err)
{
    const struct command *command = arguments->command;
    const char *word = **cursor;
    const char *value = NULL;
    const struct command_option *option = NULL;
    size_t length = word[1] == '-' ? strcspn(word, "=") : strlen(word);
    if (word[1] == '-') {
        option = option_find(command, word + 2, length - 2);
        value = word[length] ? word + length + 1 : NULL;
    } else if (strcmp(word, "-o") == 0) {
        option = option_find(command, "output", strlen("output"));
    } else if (strcmp(word, "-h") == 0) {
        option = &help_option;
    }

    const char *dashes = command_is_format(command) ? "--" : "";
    if (!option && arguments->is_default)
        return error_set(err,
                         "%.*s is neither a format nor an option of the summary; "
                         "see `graphexport --help`",
                         (int)length, word);
    if (!option)
        return error_set(err, "%s%s does not take %.*s; see `graphexport %s%s --help`", dashes,
                         command->name, (int)length, word, dashes, command->name);
    if (value && !option->value_name)
        return error_set(err, "--%s takes no value", option->name);
    const char *next = (*cursor)[1];
    if (!value && option->value_name && next && strncmp(next, "--", 2) == 0)
        return error_set(err, "%s needs a value: %s; if that is '%s', write --%s=%s", word,
                         option->value_name, next, option->name, next);
    if (!value && option->value_name && next)
        value = *++*cursor;
    if (option->value_name && (!value || !*value))
        return error_set(err, "%.*s needs a value: %s", (int)length, word, option->value_name);
    arguments->given[arguments->given_count++] = (struct given_option){option, value ? value : ""};
    return true;
}

static bool word_names_format(const char *word, const struct command *command)
{
    return command_is_format(command) && strncmp(word, "--", 2) == 0 &&
           strcmp(word + 2, command->name) == 0;
}

static bool words_parse(struct arguments *arguments, char **words, struct error *err)
{
    const struct command *command = arguments->command;
    bool options_ended = false;
    for (; *words; words++) {
        const char *word = *words;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            arguments->operands[arguments->operand_count++] = *words;
            options_ended |= command->runs_program;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (word_names_format(word, command)) {
            continue;
        } else if (!option_parse(arguments, &words, err)) {
            return false;
        }
    }
    return true;
}

static bool operands_check(const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;
    bool is_one_trace = command->report && command->max_operands == 0;
    int min = is_one_trace ? 1 : command->min_operands;
    int max = is_one_trace ? 1 : command->max_operands;
    if (arguments->operand_count < min)
        return error_set(err, "an argument is missing; usage: graphexport %s", command->usage);
    if (arguments->operand_count > max)
        return error_set(err, "unexpected argument '%s'; usage: graphexport %s",
                         arguments->operands[max], command->usage);
    return true;
}

static bool shared_options_read(struct arguments *arguments, struct error *err)
{
    unsigned shared = arguments->command->shared_options;
    int64_t depth = 0;
    int labels = 0;
    if (((shared & OPTION_DEPTH) &&
         !argument_integer(arguments, "depth", 1, TRACE_MAX_DEPTH, &depth, err)) ||
        ((shared & OPTION_LABELS) && !argument_choice(arguments, "labels", &labels, err)))
        return false;
    arguments->output = argument_text(arguments, "output");
    arguments->filter = (struct filter){
        .graphs = argument_text(arguments, "graph"),
        .scope = argument_text(arguments, "scope"),
        .depth = (int)depth,
        .unique = argument_flag(arguments, "unique"),
    };
    arguments->step = argument_text(arguments, "step");
    arguments->fold = argument_flag(arguments, "fold");
    arguments->labels_op = labels == 1;
    arguments->json = argument_flag(arguments, "json");
    return true;
}

bool arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                     struct error *err)
{
    size_t word_count = 0;
    bool is_default = command_is_format(command);
    for (; words[word_count]; word_count++)
        is_default &= !word_names_format(words[word_count], command);
    *arguments = (struct arguments){
        .command = command,
        .is_default = is_default,
        .operands = memory_array(word_count + 1, sizeof *arguments->operands),
        .given = memory_array(word_count, sizeof *arguments->given),
    };
    if (!words_parse(arguments, words, err))
        return false;
    return argument_flag(arguments, "help") ||
           (operands_check(arguments, err) && shared_options_read(arguments, err));
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->operands);
    free(arguments->given);
}

bool report_options_read(const struct arguments *arguments, struct report_options *options,
                         struct error *err)
{
    int64_t top = argument_flag(arguments, "all") ? 0 : -1;
    if (!argument_integer(arguments, "top", 0, INT32_MAX, &top, err))
        return false;
    *options = (struct report_options){.format = arguments->json ? REPORT_JSON : REPORT_TEXT,
                                       .top = top < 0    ? 0
                                              : top == 0 ? REPORT_ALL_ROWS
                                                         : (size_t)top};
    return true;
}

/* link: graphexport_core */
/* The input is a command line, with a word on each line. It is parsed as every command would, but
 * only `stats` runs, on the fixture and into /dev/null. */
#include "cmd/arguments.h"
#include "cmd/record/values.h"
#include "fuzz.h"
#include "model/step/extent.h"

enum {
    MAX_WORDS = 12
};

static void stats_run(const struct arguments *arguments, struct error *err)
{
    static struct trace *trace;
    static FILE *sink;
    if (!trace) {
        trace = trace_open(FIXTURE, err);
        sink = fopen("/dev/null", "we");
        require(trace && sink);
    }
    struct selection *selection = selection_create(trace, &arguments->filter, err);
    struct report report = {arguments, trace, selection, {.file = sink}};
    if (selection && arguments->command->report(&report, err) == STATUS_ERROR)
        require(error_is_set(err));
    selection_free(selection);
}

static void command_try(const struct command *command, char **words)
{
    struct arguments arguments;
    struct extent_request request;
    struct error err = {0};
    if (!arguments_parse(&arguments, command, words, &err))
        require(error_is_set(&err));
    else if (strcmp(command->name, "stats") == 0)
        stats_run(&arguments, &err);
    else if (strcmp(command->name, "perfetto") == 0)
        require(extent_request_parse(&request, &arguments, &err) != error_is_set(&err));
    arguments_free(&arguments);
}

static void values_check(const char *word)
{
    value_checker *const checkers[] = {value_check_mode, value_check_journal, value_check_count,
                                       value_check_size, value_check_flag};
    for (size_t i = 0; i < ARRAY_COUNT(checkers) && *word; i++) {
        struct error fault = {0};
        char *value = checkers[i](word, &fault);
        require(!value == error_is_set(&fault));
        free(value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = rest_as_text((struct input){bytes, size});
    char *words[MAX_WORDS + 1] = {0};
    char *rest = text;
    for (size_t i = 0; i < MAX_WORDS && rest && *rest; i++) {
        words[i] = strsep(&rest, "\n");
        values_check(words[i]);
    }
    for (const struct command *const *verb = command_verbs; *verb; verb++)
        command_try(*verb, words);
    for (const struct command *const *format = command_formats; *format; format++)
        command_try(*format, words);
    free(text);
    return 0;
}

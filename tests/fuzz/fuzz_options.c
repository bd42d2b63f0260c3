/* link: graphexport_cmd */
/* The input is a command line, with a word on each line. It is parsed as every verb would, but only
 * `stats` runs, on the fixture and into /dev/null, and `export --perfetto` until it finds no trace.
 */
#include "cmd/dispatch.h"
#include "cmd/invocation.h"
#include "fuzz.h"

enum {
    MAX_WORDS = 12
};

static void verb_try(const struct command *verb, char **words)
{
    struct invocation invocation = {0};
    struct error err = {0};
    bool is_parsed = arguments_parse(&invocation.arguments, verb, words, verbs, &err);
    require(is_parsed != error_is_set(&err));
    if (is_parsed && (verb == &verb_stats || verb == &verb_export) &&
        invocation.arguments.operand_count == 1) {
        invocation.destination = (struct destination){
            .format = verb == &verb_stats ? FORMAT_TEXT : FORMAT_PERFETTO,
            .path = memory_text("/dev/null"),
        };
        if (verb == &verb_export)
            invocation.arguments.operands[0] = "/dev/null";
        if (!invocation_begin(&invocation, &err) || verb->run(&invocation, &err) == STATUS_ERROR)
            require(error_is_set(&err));
    }
    invocation_end(&invocation, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = rest_as_text((struct input){bytes, size});
    char *words[2 + MAX_WORDS + 1] = {"verb", FIXTURE};
    char *rest = text;
    for (size_t i = 0; i < MAX_WORDS && rest && *rest; i++)
        words[2 + i] = strsep(&rest, "\n");
    for (const struct command *const *verb = verbs; *verb; verb++)
        verb_try(*verb, words);
    free(text);
    return 0;
}

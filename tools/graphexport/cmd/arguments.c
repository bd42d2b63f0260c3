#include "cmd/arguments.h"

#include "base/memory.h"
#include "cmd/options.h"
#include "common/text.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Operands are returned in their place, and a missing value is told from an unknown option. */
#define SHORT_OPTIONS "-:ho:"

enum {
    GETOPT_OPERAND = 1,
    GETOPT_LONG = 256
};

const struct unit percent_units[] = {{"", 0.01}, {"%", 0.01}, {0}};

static bool option_refuse(const struct command *verb, const char *word, const char *name,
                          const struct command *const *verbs, struct error *err)
{
    struct strbuf others = {""};
    for (; *verbs; verbs++)
        if (option_find(*verbs, name))
            strbuf_add(&others, "%s%s", *others.text ? ", " : ", an option of ", (*verbs)->name);
    return error_set(err, "%s does not take %.*s%s; see `graphexport %s --help`", verb->name,
                     (int)strcspn(word, "="), word, others.text, verb->name);
}

/* `word` named the option, and `value` came with it or from the next word. */
static bool option_add(struct arguments *arguments, const struct command_option *option,
                       const char *word, const char *value, struct error *err)
{
    const char *equals = strchr(word, '=');
    if (!option->value_name) {
        int is_on = value ? value_switch(value) : 1;
        if (is_on < 0)
            return error_set(err, "--%s takes no value but on or off, not '%s'", option->name,
                             value);
        value = is_on ? "1" : "0";
    } else if (equals && value == equals) {
        value++; /* -o=FILE */
    }
    if (!value || !*value)
        return error_set(err, "%.*s needs a value: %s", (int)strcspn(word, "="), word,
                         option->value_name);
    if (!equals && starts_with(value, "--"))
        return error_set(err, "%s needs a value: %s; if that is '%s', write --%s=%s", word,
                         option->value_name, value, option->name, value);
    arguments->given[arguments->given_count++] = (struct given_option){option, value};
    return true;
}

/* Takes the name as it was typed, not as getopt_long() completed it: a script that abbreviated an
 * option would break once another began alike. */
static bool option_take(struct arguments *arguments, int result, const char *word,
                        const struct command *const *verbs, struct error *err)
{
    char *name = word[1] == '-'   ? memory_format("%.*s", (int)strcspn(word + 2, "="), word + 2)
                 : word[1] == 'o' ? memory_text("output")
                 : strcmp(word, "-h") == 0 ? memory_text("help")
                                           : memory_text("");
    const struct command_option *option = option_find(arguments->verb, name);
    bool is_taken = option ? option_add(arguments, option, word, result == ':' ? NULL : optarg, err)
                           : option_refuse(arguments->verb, word, name, verbs, err);
    free(name);
    return is_taken;
}

bool arguments_parse(struct arguments *arguments, const struct command *verb, char **words,
                     const struct command *const *verbs, struct error *err)
{
    int count = 0;
    while (words[count])
        count++;
    *arguments = (struct arguments){
        .verb = verb,
        .operands = memory_array((size_t)count, sizeof *arguments->operands),
        .given = memory_array((size_t)count, sizeof *arguments->given),
    };
    struct option_list list = options_of(verb);
    struct option long_options[MAX_OPTIONS + 1] = {0};
    for (size_t i = 0; i < list.count; i++)
        long_options[i] = (struct option){
            list.items[i]->name, list.items[i]->value_name ? required_argument : optional_argument,
            NULL, GETOPT_LONG};

    optind = 0; /* starts afresh */
    for (int at = 1; !(verb->runs_program && arguments->operand_count > 0); at = optind) {
        int result = getopt_long(count, words, SHORT_OPTIONS, long_options, NULL);
        if (result == -1)
            break;
        if (result == GETOPT_OPERAND)
            arguments->operands[arguments->operand_count++] = optarg;
        else if (!option_take(arguments, result, words[at], verbs, err))
            return false;
    }
    while (optind < count)
        arguments->operands[arguments->operand_count++] = words[optind++];
    return true;
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->operands);
    free(arguments->given);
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
    const char *text = argument_text(arguments, name);
    return text && *text == '1';
}

static bool value_refuse(const char *name, const char *text, enum value_result result,
                         const char *accepted, struct error *err)
{
    if (result == VALUE_AMBIGUOUS)
        return error_set(err, "--%s %s: it must be %s", name, text, value_ambiguity);
    return error_set(err, "--%s takes %s, not '%s'", name, accepted, text);
}

bool argument_integer(const struct arguments *arguments, const char *name, int64_t min, int64_t max,
                      int64_t *value, struct error *err)
{
    const char *text = argument_text(arguments, name);
    if (!text)
        return true;
    uint64_t count = 0;
    enum value_result result = value_count(text, &count);
    if (result == VALUE_OK && count >= (uint64_t)min && count <= (uint64_t)max) {
        *value = (int64_t)count;
        return true;
    }
    struct strbuf accepted = {""};
    if (max >= INT32_MAX && count <= (uint64_t)max)
        strbuf_add(&accepted, "a whole number of at least %" PRId64, min);
    else
        strbuf_add(&accepted, "a whole number from %" PRId64 " to %" PRId64, min, max);
    return value_refuse(name, text, result, accepted.text, err);
}

bool measure_read(const char *name, const char *given, const char *text,
                  const struct measure_type *type, double *value, struct error *err)
{
    enum value_result result = value_real(text, type->units, value);
    return (result == VALUE_OK && *value >= type->min && *value <= type->max) ||
           value_refuse(name, given, result, type->accepted, err);
}

bool argument_real(const struct arguments *arguments, const char *name,
                   const struct measure_type *type, double *value, struct error *err)
{
    const char *text = argument_text(arguments, name);
    return !text || measure_read(name, text, text, type, value, err);
}

const char *assignment_split(const char *text, const char **glob, struct arena *arena)
{
    const char *sign = strrchr(text, '='), *start = text + strspn(text, " "), *end = sign;
    while (end && end > start && end[-1] == ' ')
        end--;
    *glob = end && end > start ? arena_format(arena, "%.*s", (int)(end - start), start) : NULL;
    return *glob ? sign + 1 : text;
}

bool argument_choice(const struct arguments *arguments, const char *name, int *value,
                     struct error *err)
{
    const char *text = argument_text(arguments, name);
    if (!text)
        return true;
    const struct command_option *option = option_find(arguments->verb, name);
    *value = value_choice(text, option->choices ? option->choices : option->value_name);
    return *value >= 0 || value_refuse(name, text, VALUE_INVALID, option->value_name, err);
}

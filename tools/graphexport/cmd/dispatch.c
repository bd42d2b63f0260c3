#include "cmd/dispatch.h"

#include "cmd/help.h"
#include "cmd/invocation.h"

#include <string.h>
#include <unistd.h>

const struct command *const verbs[] = {
    &verb_record,        &verb_import,   &verb_control,  &verb_report, &verb_tree,  &verb_stats,
    &verb_critical_path, &verb_headroom, &verb_diff,     &verb_check,  &verb_ranks, &verb_source,
    &verb_graph,         &verb_export,   &verb_annotate, NULL,
};

/* A line with no verb gets that of the first of these flags that it holds, or else `report`. */
static const struct short_form {
    const char *flag;
    const struct command *verb;
    bool is_verb; /* the flag stands for the verb and its text, and is none of its options */
} short_forms[] = {
    {"--summary", &verb_report, true},
    {"--tree", &verb_tree, true},
    {"--dot", &verb_graph},
    {"--svg", &verb_graph},
    {"--png", &verb_graph},
    {"--pdf", &verb_graph},
    {"--html", &verb_export},
    {"--perfetto", &verb_export},
    {"--folded", &verb_export},
    {"--csr", &verb_export},
    {"--csv", &verb_export},
    {"--json", &verb_export},
};

static const struct command *verb_find(const char *name)
{
    const struct command *const *verb = verbs;
    while (*verb && strcmp((*verb)->name, name) != 0)
        verb++;
    return *verb;
}

/* The short form of which `name` is the flag, with or without its dashes; NULL if there is none. */
static const struct short_form *short_form_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_COUNT(short_forms); i++)
        if (strcmp(short_forms[i].flag + 2, name + strspn(name, "-")) == 0)
            return &short_forms[i];
    return NULL;
}

/* Whether `flag` is among the options. With `removes`, it is taken out of them. */
static bool flag_find(char **words, const char *flag, bool removes)
{
    bool is_found = false, options_ended = false;
    char **kept = words;
    for (; *words; words++) {
        options_ended |= strcmp(*words, "--") == 0;
        bool matches = !options_ended && strcmp(*words, flag) == 0;
        is_found |= matches;
        if (!matches || !removes)
            *kept++ = *words;
    }
    *kept = NULL;
    return is_found;
}

/* Such as the "stast" of `graphexport stast db.sqlite`. */
static bool is_no_file_name(const char *word)
{
    return word[0] != '-' && !strpbrk(word, "./") && access(word, F_OK) != 0;
}

/* Refuses a line that has no verb in front, but was meant to have one. */
static bool word_order_check(const char *first, const char *second, struct error *err)
{
    const struct short_form *meant = short_form_named(first);
    if (second && is_no_file_name(first) && meant)
        return error_set(err, "%s is not a verb: write `graphexport %s DB %s`", first,
                         meant->verb->name, meant->is_verb ? "[options]" : meant->flag);
    if (second && is_no_file_name(first))
        return error_set(err, "'%s' is neither a verb nor a file; see `graphexport --help`", first);
    if (second && first[0] != '-' && is_no_file_name(second) && verb_find(second))
        return error_set(err, "the verb comes first: `graphexport %s %s`", second, first);
    return true;
}

/* words[0] is skipped. */
static enum status verb_run(const struct command *verb, char **words, bool is_short_form,
                            struct error *err)
{
    struct invocation invocation = {.is_short_form = is_short_form};
    struct arguments *arguments = &invocation.arguments;
    enum status status = STATUS_OK;
    bool is_parsed = arguments_parse(arguments, verb, words, verbs, err);
    if (is_parsed && argument_flag(arguments, "help"))
        help_write_verb(stdout, verb);
    else if (is_parsed &&
             (!verb->formats ||
              destination_find(&invocation.destination, arguments, is_short_form, verbs, err)) &&
             invocation_begin(&invocation, err))
        status = verb->run(&invocation, err);
    invocation_end(&invocation, err);
    return status;
}

/* `topic` may be NULL. */
static void help_write(const char *topic)
{
    const struct short_form *form = topic ? short_form_named(topic) : NULL;
    const struct command *verb = form ? form->verb : topic ? verb_find(topic) : NULL;
    if (verb)
        help_write_verb(stdout, verb);
    else
        help_write_overview(stdout, verbs);
}

enum status dispatch(char **argv, struct error *err)
{
    const char *first = argv[0] ? argv[1] : NULL;
    if (!first) {
        help_write_overview(stderr, verbs);
        return STATUS_ERROR;
    }
    if (strcmp(first, "--version") == 0) {
        printf("graphexport %s (trace format %d)\n", GRAPHAGENT_VERSION, TRACE_FORMAT_VERSION);
        return STATUS_OK;
    }
    if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help")) {
        help_write(argv[2]);
        return STATUS_OK;
    }
    if (verb_find(first))
        return verb_run(verb_find(first), argv + 1, false, err);

    if (!word_order_check(first, argv[2], err))
        return STATUS_ERROR;
    for (const struct short_form *form = short_forms; form < short_forms + ARRAY_COUNT(short_forms);
         form++)
        if (flag_find(argv + 1, form->flag, form->is_verb))
            return verb_run(form->verb, argv, form->is_verb, err);
    return verb_run(&verb_report, argv, false, err);
}

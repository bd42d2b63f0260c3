#include "cmd/help.h"

#include "cmd/options.h"

#include <string.h>

enum {
    VERB_COLUMNS = 15,
    OPTION_COLUMNS = 26
};

static void lines_write(FILE *out, const char *indent, const char *lines)
{
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        fprintf(out, "%s%.*s\n", indent, (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void help_write_overview(FILE *out, const struct command *const *verbs)
{
    fputs("Usage: graphexport VERB [arguments] [options]\n"
          "  or:  graphexport DB [options]\n"
          "\n"
          "Records the kernels and CUDA graphs of a program, and reports on the trace, DB.\n"
          "\nVerbs:\n",
          out);
    for (; *verbs; verbs++)
        fprintf(out, "  %-*s %s\n", VERB_COLUMNS, (*verbs)->name, (*verbs)->summary);
    fputs(
        "\nExamples:\n"
        "  $ graphexport record -o db.sqlite -- python decode.py\n"
        "  $ graphexport report db.sqlite\n"
        "  $ graphexport graph db.sqlite -o graph.svg\n"
        "  $ graphexport diff before.sqlite after.sqlite\n"
        "\n"
        "With no verb, `graphexport DB` is `report`. With --tree it is `tree`, and with a format\n"
        "of `graph` or `export`, such as --dot or --json, it is that verb.\n"
        "\n"
        "`graphexport VERB --help` lists the options, and `graphexport --version` the version.\n"
        "The status is 0; 1 if diff or check found something; 2 for an error.\n",
        out);
}

static void option_write(FILE *out, const struct command_option *option)
{
    const char *letter = strcmp(option->name, "output") == 0 ? "-o, "
                         : strcmp(option->name, "help") == 0 ? "-h, "
                                                             : "";
    int used = fprintf(out, "  %s--%s %s", letter, option->name,
                       option->value_name ? option->value_name : "");
    if (used + 2 > OPTION_COLUMNS) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s%s\n", OPTION_COLUMNS - used, "", option->help);
    if (option->formats && !(option->formats & FORMAT_TEXT))
        fprintf(out, "%*s(with %s)\n", OPTION_COLUMNS, "", formats_text(option->formats).text);
}

void help_write_verb(FILE *out, const struct command *verb)
{
    fprintf(out, "Usage: graphexport %s %s%s\n\n%s\n\n", verb->name, verb->operands,
            verb->runs_program ? "" : " [options]", verb->summary);
    lines_write(out, "", verb->description);
    fputs("\nOptions:\n", out);
    struct option_list options = options_of(verb);
    for (size_t i = 0; i < options.count; i++)
        option_write(out, options.items[i]);
    fputs("\nExamples:\n", out);
    lines_write(out, "  $ ", verb->examples);
}

#include "cmd/help.h"

#include "cmd/arguments.h"

#include <string.h>

enum {
    COMMAND_COLUMNS = 15,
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

static void commands_write(FILE *out, const struct command *const *commands, const char *dashes)
{
    for (; *commands; commands++)
        fprintf(out, "  %s%-*s %s\n", dashes, COMMAND_COLUMNS - (int)strlen(dashes),
                (*commands)->name, (*commands)->summary);
}

void help_write_overview(FILE *out)
{
    fputs("Usage: graphexport DB [--FORMAT] [options]\n"
          "       graphexport VERB [arguments] [options]\n"
          "\n"
          "Records the kernels and CUDA graphs of a program, and reports on the trace, DB.\n"
          "\nVerbs:\n",
          out);
    commands_write(out, command_verbs, "");
    fputs("\nFormats:\n", out);
    commands_write(out, command_formats, "--");
    fputs("\nExamples:\n"
          "  graphexport record -o db.sqlite -- python decode.py\n"
          "  graphexport db.sqlite\n"
          "  graphexport db.sqlite --svg -o graph\n"
          "  graphexport diff before.sqlite after.sqlite\n"
          "\n"
          "`graphexport VERB --help` and `graphexport --FORMAT --help` list the options.\n"
          "`graphexport --version` gives the version.\n"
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
    if (used >= OPTION_COLUMNS) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s%s\n", OPTION_COLUMNS - used, "", option->help);
}

void help_write_command(FILE *out, const struct command *command)
{
    fprintf(out, "Usage: graphexport %s\n\n%s\n", command->usage, command->summary);
    if (command->description) {
        fputc('\n', out);
        lines_write(out, "", command->description);
    }
    fputs("\nOptions:\n", out);
    const struct command_option *option;
    for (size_t i = 0; (option = command_nth_option(command, i)); i++)
        option_write(out, option);
    if (command->examples) {
        fputs("\nExamples:\n", out);
        lines_write(out, "  ", command->examples);
    }
}

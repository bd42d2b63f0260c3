/* A command is one file, which the build finds by its name:
 *
 *     verbs/NAME.c    defines  const struct command verb_NAME     graphexport NAME ...
 *     formats/NAME.c  defines  const struct command format_NAME   graphexport DB --NAME
 *
 * Their helpers live in other folders, or in subfolders. `graphexport DB` is format_summary. */
#ifndef GRAPHEXPORT_CMD_COMMAND_H
#define GRAPHEXPORT_CMD_COMMAND_H

#include "base/output.h"
#include "report/options.h"
#include "trace/selection.h"

/* The options that mean the same in every command that takes them. */
enum shared_option {
    OPTION_OUTPUT = 1 << 0, /* -o, --output FILE */
    OPTION_GRAPH = 1 << 1,  /* --graph IDS|GLOB */
    OPTION_SCOPE = 1 << 2,  /* --scope GLOB */
    OPTION_STEP = 1 << 3,   /* --step GLOB */
    OPTION_DEPTH = 1 << 4,  /* --depth N */
    OPTION_FOLD = 1 << 5,   /* --fold */
    OPTION_UNIQUE = 1 << 6, /* --unique */
    OPTION_LABELS = 1 << 7, /* --labels name|op */
    OPTION_JSON = 1 << 8,   /* --json */
};

/* One that has a shared option's name gives it a help text of the command's own. */
struct command_option {
    const char *name;       /* without the dashes */
    const char *value_name; /* such as "N"; NULL for a flag */
    const char *help;       /* one short line */
};

enum {
    OPERANDS_UNLIMITED = 1 << 30
};

/* A checked command line. Its text is borrowed from argv. */
struct arguments {
    const struct command *command;
    bool is_default; /* the line names no verb and no format */
    char **operands; /* the traces and other words, in order; ends with NULL */
    int operand_count;

    const char *output;   /* NULL for stdout */
    struct filter filter; /* --graph, --scope, --depth and --unique */
    const char *step;     /* NULL if not given */
    bool fold;
    bool labels_op;
    bool json;

    struct given_option *given; /* read through the functions below */
    size_t given_count;
};

/* What a report on one trace starts with. */
struct report {
    const struct arguments *arguments;
    const struct trace *trace; /* the first operand */
    const struct selection *selection;
    struct output output; /* not open if the command has `opens_output` */
};

struct command {
    const char *name;        /* as typed, without dashes: "critical-path" */
    const char *usage;       /* what follows "graphexport ": "diff A B [options]" */
    const char *summary;     /* one line, for the list of commands */
    const char *description; /* further lines for its own --help; may be NULL */
    const char *examples;    /* whole command lines, a line each */

    unsigned shared_options;              /* enum shared_option, or'ed */
    const struct command_option *options; /* its own; ends with {0}; may be NULL */
    int min_operands, max_operands;       /* both 0 with `report` means exactly one trace */
    bool runs_program;                    /* the first operand ends the options */
    bool opens_output;                    /* -o is a prefix or a folder, so `report` opens it */

    /* Set one of these. After error_set(), the status is STATUS_ERROR whatever they return. */
    enum status (*report)(struct report *report, struct error *err);
    enum status (*run)(const struct arguments *arguments, struct error *err);
};

/* Both end with NULL. */
extern const struct command *const command_verbs[];
extern const struct command *const command_formats[];

/* From --json and --top. */
bool report_options_read(const struct arguments *arguments, struct report_options *options,
                         struct error *err);

/* Whether the option of this name was given. */
bool argument_flag(const struct arguments *arguments, const char *name);

/* Its last value; NULL if it was not given. */
const char *argument_text(const struct arguments *arguments, const char *name);

/* Its value at the `nth` time that it was given, from 0; NULL past the last. */
const char *argument_nth(const struct arguments *arguments, const char *name, size_t nth);

/* These leave `*value` alone if the option was not given, and fail outside [min, max]. */
bool argument_integer(const struct arguments *arguments, const char *name, int64_t min, int64_t max,
                      int64_t *value, struct error *err);
bool argument_real(const struct arguments *arguments, const char *name, double min, double max,
                   double *value, struct error *err);

/* Likewise, for one of the words of its value_name, such as "scope|kernel|op", by index. */
bool argument_choice(const struct arguments *arguments, const char *name, int *index,
                     struct error *err);

#endif

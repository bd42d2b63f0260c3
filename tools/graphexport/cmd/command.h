/* A verb of graphexport: what it takes, and what it runs. Each is defined in the file of its name,
 * and listed in dispatch.c. */
#ifndef GRAPHEXPORT_CMD_COMMAND_H
#define GRAPHEXPORT_CMD_COMMAND_H

#include "base/error.h"

/* The options that mean the same in every verb that takes them. */
enum shared_option {
    OPTION_OUTPUT = 1 << 0,
    OPTION_STEP = 1 << 1, /* --step and --kind */
    OPTION_GRAPH = 1 << 2,
    OPTION_SCOPE = 1 << 3,
    OPTION_DEPTH = 1 << 4,
    OPTION_UNIQUE = 1 << 5,
    OPTION_FOLD = 1 << 6,
    OPTION_LABELS = 1 << 7,
    OPTION_TOP = 1 << 8,
    OPTION_SORT = 1 << 9,
    OPTION_RULES = 1 << 10,
    OPTION_PEAKS = 1 << 11, /* --precision, --peak-tflops and --peak-gbps */

    OPTIONS_OF_FILTER = OPTION_GRAPH | OPTION_SCOPE | OPTION_DEPTH | OPTION_UNIQUE | OPTION_RULES,
    OPTIONS_OF_REPORT = OPTION_OUTPUT | OPTION_TOP | OPTION_SORT | OPTION_RULES,
};

/* What a verb writes. Each but text has a flag of its name. */
enum format {
    FORMAT_TEXT = 1 << 0,
    FORMAT_JSON = 1 << 1,
    FORMAT_CSV = 1 << 2,
    FORMAT_DOT = 1 << 3,
    FORMAT_SVG = 1 << 4,
    FORMAT_PNG = 1 << 5,
    FORMAT_PDF = 1 << 6,
    FORMAT_HTML = 1 << 7,
    FORMAT_PERFETTO = 1 << 8,
    FORMAT_FOLDED = 1 << 9,
    FORMAT_CSR = 1 << 10,

    FORMATS_OF_REPORT = FORMAT_TEXT | FORMAT_JSON | FORMAT_CSV,
    FORMATS_OF_IMAGE = FORMAT_SVG | FORMAT_PNG | FORMAT_PDF,
};

/* A verb's own option takes the place of a shared option or a format's flag of the same name. */
struct command_option {
    const char *name;       /* without the dashes */
    const char *value_name; /* such as "N"; NULL for a switch */
    const char *help;       /* one short line */
    unsigned formats;       /* the only ones that it goes with; 0 for all */
    const char *choices;    /* for value_choice(), if `value_name` does not list them all */
};

enum {
    OPERANDS_UNLIMITED = 1 << 30
};

struct invocation;

struct command {
    const char *name;
    const char *operands;    /* as its usage shows them: "DB [KERNEL]" */
    const char *summary;     /* one line, for the list of verbs */
    const char *description; /* further lines for its own --help */
    const char *examples;    /* whole command lines, a line each */

    int min_operands, max_operands;
    bool runs_program;                    /* the first operand ends the options */
    unsigned shared_options;              /* enum shared_option, or'ed */
    const struct command_option *options; /* its own; ends with {0}; may be NULL */
    unsigned formats;                     /* enum format, or'ed */
    enum format default_format;           /* 0 if one must be chosen */
    bool output_is_prefix;                /* -o may start the names of several files */

    /* After error_set(), the status is STATUS_ERROR whatever this returns. */
    enum status (*run)(struct invocation *invocation, struct error *err);
};

extern const struct command verb_record, verb_control, verb_report, verb_tree, verb_stats,
    verb_critical_path, verb_headroom, verb_diff, verb_check, verb_ranks, verb_source, verb_graph,
    verb_export, verb_annotate, verb_import;

#endif

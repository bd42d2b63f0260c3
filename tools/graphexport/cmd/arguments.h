/* A verb's command line, checked against its options. */
#ifndef GRAPHEXPORT_CMD_ARGUMENTS_H
#define GRAPHEXPORT_CMD_ARGUMENTS_H

#include "base/memory.h"
#include "cmd/command.h"
#include "common/value.h"

#include <stddef.h>

struct given_option {
    const struct command_option *option;
    const char *value; /* "1" or "0" for a switch */
};

/* Its text is borrowed from argv. */
struct arguments {
    const struct command *verb;
    char **operands; /* the traces and other words, in order; ends with NULL */
    int operand_count;
    struct given_option *given;
    size_t given_count;
};

/* `words` ends with NULL, and its first is skipped, as argv's is. `verbs` ends with NULL too, and
 * serves to say where a misplaced option belongs. Call arguments_free() also after a failure. */
bool arguments_parse(struct arguments *arguments, const struct command *verb, char **words,
                     const struct command *const *verbs, struct error *err);

void arguments_free(struct arguments *arguments);

/* Whether the switch of this name is on. */
bool argument_flag(const struct arguments *arguments, const char *name);

/* The option's last value; NULL if it was not given. */
const char *argument_text(const struct arguments *arguments, const char *name);

/* Its value at the `nth` time that it was given, from 0; NULL past the last. */
const char *argument_nth(const struct arguments *arguments, const char *name, size_t nth);

/* The rest leave `*value` alone if the option was not given. */

bool argument_integer(const struct arguments *arguments, const char *name, int64_t min, int64_t max,
                      int64_t *value, struct error *err);

struct measure_type {
    const struct unit *units;
    double min, max;
    const char *accepted; /* completes "--option takes ..." */
};

bool argument_real(const struct arguments *arguments, const char *name,
                   const struct measure_type *type, double *value, struct error *err);

/* Likewise of `text`, which is a part of the value `given`. */
bool measure_read(const char *name, const char *given, const char *text,
                  const struct measure_type *type, double *value, struct error *err);

/* Splits GLOB=VALUE at its last '=', and returns the value. With no glob, `*glob` is NULL and the
 * value is all of `text`. */
const char *assignment_split(const char *text, const char **glob, struct arena *arena);

/* The index among the option's choices, such as "scope|kernel|op". */
bool argument_choice(const struct arguments *arguments, const char *name, int *value,
                     struct error *err);

/* 5 and 5% both give 0.05. */
extern const struct unit percent_units[];

#endif

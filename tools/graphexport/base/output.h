/* Where a report goes: stdout or a file. Writes need no check, as output_close() makes it. */
#ifndef GRAPHEXPORT_BASE_OUTPUT_H
#define GRAPHEXPORT_BASE_OUTPUT_H

#include "base/draft.h"
#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *file;
    char *path; /* NULL for stdout */
    struct draft draft;
    bool colour; /* a terminal, and NO_COLOR is not set */
};

enum style {
    STYLE_PLAIN, /* ends the others */
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_CYAN,
};

/* Whether `path` is no place for a file: stdout, a device or a pipe. /dev/stdout and /dev/fd/N may
 * lead to a regular file, which is open already. */
bool path_is_stream(const char *path);

/* Whether SQLite keeps a file of this name beside a database that exists. */
bool path_is_sqlite_sidecar(const char *path);

/* NULL and "-" mean stdout. Refuses to replace a SQLite file, which may be a trace. */
bool output_open(struct output *output, const char *path, struct error *err);

/* False if a write failed or `err` was set already; an earlier file then stays as it was.
 * Takes a zeroed output too. */
bool output_close(struct output *output, struct error *err);

/* The escape sequence that starts `style`, or "" without colour. */
const char *output_style(const struct output *output, enum style style);

/* A terminal's width, by COLUMNS if that is set. SIZE_MAX for a pipe or a file. */
size_t output_width(const struct output *output);

#endif

/* A row of named values, which is written as CSV or as JSON. */
#ifndef GRAPHEXPORT_BASE_ROW_H
#define GRAPHEXPORT_BASE_ROW_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum row_syntax {
    ROW_CSV_HEADER, /* the names instead of the values */
    ROW_CSV,
    ROW_JSON, /* an object on one line, without a newline */
};

/* Set the first two; it then serves for any number of rows. */
struct row {
    FILE *out;
    enum row_syntax syntax;
    bool started;
};

/* NULL, UNKNOWN and NAN are an empty field or null. `name` needs no escaping. */
void row_text(struct row *row, const char *name, const char *text);
void row_integer(struct row *row, const char *name, int64_t value);
void row_real(struct row *row, const char *name, double value);

void row_end(struct row *row);

#endif

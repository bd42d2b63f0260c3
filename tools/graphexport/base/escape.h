/* Names come from the traced program and may hold any bytes. Here they are made to stay text. */
#ifndef GRAPHEXPORT_BASE_ESCAPE_H
#define GRAPHEXPORT_BASE_ESCAPE_H

#include <stddef.h>
#include <stdio.h>

/* In each, bad UTF-8 becomes U+FFFD. Except in JSON, control characters and the marks that reorder
 * text are spelled out, as \n or \x1b. None adds the enclosing quotes. */
enum text_syntax {
    TEXT_TERMINAL,    /* one line */
    TEXT_DOT,         /* inside a quoted label */
    TEXT_DOT_TOOLTIP, /* inside a quoted tooltip, where Graphviz reads backslashes twice */
    TEXT_DOT_HTML,    /* inside one of Graphviz's HTML-like labels */
    TEXT_JSON,        /* inside a string; also safe inside a <script> element */
    TEXT_JSON_REPORT, /* inside a string that people read too, so '<' stays */
    TEXT_JSON_SOURCE, /* a whole document, whose strings are escaped as far as JSON demands */
};

/* NULL is written as nothing, here and below. */
void text_write(FILE *out, const char *text, enum text_syntax syntax);

/* Writes at most `max_columns`, ending in an ellipsis if that cuts it. Returns the columns used. */
size_t text_write_clipped(FILE *out, const char *text, enum text_syntax syntax, size_t max_columns);

/* The columns that `text` takes on a terminal. */
size_t text_columns(const char *text);

/* The length of the longest start of `text` that takes at most `max_columns`. */
size_t text_fitting_bytes(const char *text, size_t max_columns);

#endif

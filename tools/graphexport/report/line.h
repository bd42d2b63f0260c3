/* Lines of a report for a terminal, in which names from the trace may stand anywhere. */
#ifndef GRAPHEXPORT_REPORT_LINE_H
#define GRAPHEXPORT_REPORT_LINE_H

#include "base/output.h"

/* Formats, escapes and styles one line, cut at a few hundred columns, and ends it. */
void line_print(const struct output *output, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif

/* The tables of each format version that this program reads. */
#ifndef GRAPHEXPORT_TRACE_FORMATS_H
#define GRAPHEXPORT_TRACE_FORMATS_H

/* The SQL that creates the tables of format N is at index N - 1. The last is the format that the
 * agent writes, in whose terms all queries are written. */
extern const char *const trace_formats[];
extern const int trace_format_count;

#endif

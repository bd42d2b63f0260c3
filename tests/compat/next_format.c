/* Takes the place of trace/formats.c, and adds a format in which every table has changed. */
#include "trace/formats.h"

extern const char trace_formats_1_sql[], current_tables_sql[], next_tables_sql[];

const char *const trace_formats[] = {trace_formats_1_sql, current_tables_sql, next_tables_sql};
const int trace_format_count = 3;

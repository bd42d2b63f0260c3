/* Takes the place of trace/formats.c, so that today's format is an older one. Once the product has
 * a second format of its own, the released traces test the same without it. */
#include "trace/formats.h"

extern const char current_tables_sql[], next_tables_sql[];

const char *const trace_formats[] = {current_tables_sql, next_tables_sql};
const int trace_format_count = 2;

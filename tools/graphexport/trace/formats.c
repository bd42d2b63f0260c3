/* To start format N + 1, save schema/tables.sql and code.sql as trace/formats/N.sql, and
 * list its symbol, trace_formats_N_sql, before the current tables. Then schema/ may gain and lose
 * tables and columns. A column that stays must keep its meaning. */
#include "trace/formats.h"

#include "trace/trace.h"

extern const char trace_formats_1_sql[], current_tables_sql[];

const char *const trace_formats[] = {trace_formats_1_sql, current_tables_sql};
const int trace_format_count = TRACE_FORMAT_VERSION;

_Static_assert(ARRAY_COUNT(trace_formats) == TRACE_FORMAT_VERSION, "a format lacks its schema");

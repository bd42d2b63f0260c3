/* To start format N + 1, save the CREATE TABLE statements of schema/ as trace/formats/N.sql, and
 * list its symbol, trace_formats_N_sql, before the current schema. Then schema/ may gain and lose
 * tables and columns. A column that stays must keep its meaning. */
#include "trace/formats.h"

#include "trace/trace.h"

extern const char whole_schema_sql[];

const char *const trace_formats[] = {whole_schema_sql};
const int trace_format_count = TRACE_FORMAT_VERSION;

_Static_assert(ARRAY_COUNT(trace_formats) == TRACE_FORMAT_VERSION, "a format lacks its schema");

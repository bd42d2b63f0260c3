#include "export/perfetto/timeline.h"

#include <stdlib.h>

int64_t timeline_last_id(const struct timeline *timeline, const char *table, struct id_range range,
                         struct error *err)
{
    char *sql = memory_format("SELECT max(id) FROM %s WHERE id BETWEEN ?1 AND ?2", table);
    struct query query = query_begin_range(timeline->trace, sql, range);
    int64_t id = query_next(&query) ? query_integer(&query, 0) : UNKNOWN;
    query_end(&query, err);
    free(sql);
    return known_or(id, 0);
}

bool timeline_is_writable(const struct timeline *timeline)
{
    return !ferror_unlocked(timeline->tracks.events->out);
}

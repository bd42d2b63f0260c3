#include "export/perfetto/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

struct query timeline_query(const struct timeline *timeline, const char *sql, struct id_range range)
{
    struct query query = query_begin(timeline->trace, sql);
    query_bind(&query, 1, range.first);
    query_bind(&query, 2, range.last);
    return query;
}

const struct node *timeline_row_node(struct query *query)
{
    const struct node *node = trace_node(query->trace, query_integer(query, 1));
    if (!node)
        query_refuse(query, "run %" PRId64 " is of a node that does not exist",
                     query_integer(query, 0));
    return node;
}

int64_t timeline_last_id(const struct timeline *timeline, const char *table, struct id_range range,
                         struct error *err)
{
    char *sql = memory_format("SELECT max(id) FROM %s WHERE id BETWEEN ?1 AND ?2", table);
    struct query query = timeline_query(timeline, sql, range);
    int64_t id = query_next(&query) ? query_integer(&query, 0) : UNKNOWN;
    query_end(&query, err);
    free(sql);
    return known_or(id, 0);
}

bool timeline_is_writable(const struct timeline *timeline)
{
    return !ferror_unlocked(timeline->tracks.events->out);
}

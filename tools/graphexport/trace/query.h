/* SQL on a trace's views, in the snapshot that trace_open() loaded. A failure sticks to the query:
 * no more rows come, and query_end() reports it.
 *
 *     struct query query = query_begin(trace, "SELECT node_id FROM launches WHERE graph_id = ?");
 *     query_bind(&query, 1, graph->id);
 *     while (query_next(&query))
 *         use(query_integer(&query, 0));
 *     return query_end(&query, err);
 *
 * Only the tables in trace.h have been checked: an id from any other may name nothing. */
#ifndef GRAPHEXPORT_TRACE_QUERY_H
#define GRAPHEXPORT_TRACE_QUERY_H

#include "trace/trace.h"

/* Both ends included. */
struct id_range {
    int64_t first, last;
};

struct query {
    const struct trace *trace;
    struct sqlite3_stmt *statement;
    char *failure;       /* NULL while all is well */
    bool finished;       /* the last row has been read */
    int64_t rows, ticks; /* what this run of it has taken */
};

struct query query_begin(const struct trace *trace, const char *sql);

/* For one whose first two parameters are the ends of a range of ids. */
struct query query_begin_range(const struct trace *trace, const char *sql, struct id_range range);

/* Parameters count from 1. Binding restarts the query. UNKNOWN binds SQL's NULL. */
void query_bind(struct query *query, int parameter, int64_t value);

/* Moves to the next row. False at the end and on failure. */
bool query_next(struct query *query);

/* Columns count from 0. SQL's NULL reads as UNKNOWN, NAN or NULL. Text and bytes are borrowed until
 * the next row. */
int64_t query_integer(const struct query *query, int column);
double query_real(const struct query *query, int column);
const char *query_text(const struct query *query, int column);

/* The node whose id is in the column. If there is none, it refuses the query and returns NULL. */
const struct node *query_node(struct query *query, int column);

/* Ends the query with "<trace> is corrupt: <cause>", for a row that makes no sense. */
void query_refuse(struct query *query, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Frees the query. False if any step of it failed. */
bool query_end(struct query *query, struct error *err);

/* The first column of the first row; UNKNOWN if there is no row. */
bool query_one_integer(const struct trace *trace, const char *sql, int64_t *value,
                       struct error *err);

#endif

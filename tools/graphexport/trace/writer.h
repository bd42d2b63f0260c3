/* Writes to a trace file, in one transaction. A failure sticks: later calls do nothing, and
 * trace_writer_close() reports it and leaves the file as it was. */
#ifndef GRAPHEXPORT_TRACE_WRITER_H
#define GRAPHEXPORT_TRACE_WRITER_H

#include "trace/trace.h"

struct trace_writer {
    struct sqlite3 *db;
    const char *path; /* for messages; borrowed */
    struct sqlite3_stmt *insert;
    struct error failure;
};

/* Opens a trace of the current format whose program has ended. It fails if another process has the
 * trace's log open, or keeps the file locked. */
struct trace_writer trace_writer_open(const char *path, bool has_locks);

/* Makes the empty file at `draft_path` a copy of `trace` in the current format. It takes the rows
 * of our tables and nothing else. Messages name `path`. */
struct trace_writer trace_writer_copy(const struct trace *trace, const char *draft_path,
                                      const char *path);

void trace_writer_run(struct trace_writer *writer, const char *sql);

/* Sets the statement that trace_writer_insert() runs. */
void trace_writer_prepare(struct trace_writer *writer, const char *sql);

/* Binds the values, UNKNOWN as NULL, and after them `text` unless that is NULL. */
void trace_writer_insert(struct trace_writer *writer, const int64_t *values, size_t count,
                         const char *text);

/* Commits, unless `err` is set or anything has failed. */
bool trace_writer_close(struct trace_writer *writer, struct error *err);

/* How often the file has been changed, by SQLite's own count; a commit adds 1. UNKNOWN in WAL mode,
 * in which that count is not kept. */
int64_t file_change_count(struct sqlite3 *db);

#endif

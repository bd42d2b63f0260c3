/* A line on stderr that follows a long export. It shows only on a terminal, after a second. */
#ifndef GRAPHEXPORT_BASE_PROGRESS_H
#define GRAPHEXPORT_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *activity; /* borrowed; such as "writing executions" */
    int64_t total;        /* 0 if unknown: the line then counts instead of giving a percentage */
    int64_t due_ms;       /* when the line is next drawn */
    bool enabled;
    bool drawn;
};

struct progress progress_begin(const char *activity, int64_t total);

/* Cheap enough to call for every row. */
void progress_update(struct progress *progress, int64_t done);

/* Erases the line. */
void progress_end(struct progress *progress);

#endif

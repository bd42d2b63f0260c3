/* Where an imported trace came from, and what that file could not tell. */
#ifndef GRAPHEXPORT_IMPORT_ORIGIN_H
#define GRAPHEXPORT_IMPORT_ORIGIN_H

#include "base/error.h"

#include <stdint.h>

enum foreign_format {
    FOREIGN_KINETO,
    FOREIGN_NSIGHT,
};

struct origin {
    enum foreign_format format;
    int64_t rank;          /* UNKNOWN outside a job */
    bool is_rank_inferred; /* from the order of files and processes */
    int64_t unreadable_events;
    int64_t launches_without_work;
    int64_t whole_replays;
};

/* Adds these facts to the finished trace at `draft_path`, and clears the values that the store
 * wrote as 0 although the file has none. Messages name `path`. */
bool origin_store(const struct origin *origin, const char *draft_path, const char *path,
                  struct error *err);

#endif

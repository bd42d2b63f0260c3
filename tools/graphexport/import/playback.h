/* Plays a process of another profiler's file as the events that the agent would have seen. */
#ifndef GRAPHEXPORT_IMPORT_PLAYBACK_H
#define GRAPHEXPORT_IMPORT_PLAYBACK_H

#include "import/sink.h"

struct foreign_process;

struct playback_times {
    int64_t start_ns, end_ns; /* of all ranges, calls and work */
    int64_t start_unix_ns;    /* may be UNKNOWN */
};

/* The process must have work. */
struct playback_times playback_times_of(const struct foreign_process *process);

/* The process must be sorted. Its origin counts what could not be played. */
void playback_run(struct foreign_process *process, struct sink *sink);

#endif

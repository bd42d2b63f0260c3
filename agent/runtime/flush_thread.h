/* The thread that fetches a device's activity records and switches recording on request. It is
 * separate from the writer, so that a slow disk and a slow tracer never hold each other up. */
#ifndef AGENT_RUNTIME_FLUSH_THREAD_H
#define AGENT_RUNTIME_FLUSH_THREAD_H

#include "runtime/window_schedule.h"

#include <stdbool.h>
#include <stdint.h>

enum window_chance {
    CHANCE_TAKEN,
    CHANCE_SOON, /* the tracer waits for the program, and must be asked again */
    CHANCE_NONE, /* the tracer stays where it is */
};

/* What --mode window needs of a tracer. No two of these run at once. */
struct window_ops {
    struct program_progress (*progress)(void);
    /* On the flush thread, in a pause. CHANCE_NONE is for good. */
    enum window_chance (*leave)(void);
    /* With CHANCE_NONE the window is skipped. */
    enum window_chance (*come_back)(void);
};

/* What the agent needs of a device's tracer. All but the first three run on the flush thread. */
struct tracer_ops {
    /* A hold may wait for the program's calls. Under it, recording starts without a wait. */
    void (*hold_records)(void);
    void (*release_records)(void);
    void (*set_recording)(bool is_recording);
    /* Queues what has finished, waiting up to `timeout_ns` for unfinished work that holds it back.
     * False if some is still held back. */
    bool (*collect)(int64_t timeout_ns);
    /* Stops tracing and queues all that is left, waiting likewise. */
    void (*finish)(int64_t timeout_ns);
    /* Queues all that has finished, at once. Unfinished work never gets its records. */
    void (*salvage)(void);
};

bool flush_thread_start(void);

/* In a forked child, which has neither the thread nor the device. */
void flush_thread_reset_after_fork(void);

/* `window_ops` is NULL outside --mode window. */
void flush_thread_attach(const struct tracer_ops *attached, const struct window_ops *window_ops);

/* With windows, switching on opens one at once, and switching off stops them. */
void flush_thread_set_recording(bool is_on);

/* For the exit: the tracer stays where it is from now on. It waits for one that is moving. */
void flush_thread_end_windows(void);

/* As last set, also between two windows. */
bool flush_thread_is_recording_wanted(void);

/* Like flush_thread_set_recording(), for a thread that must not call the tracer. */
void flush_thread_request_recording(bool is_on);

/* Ends the tracing of the device, without waiting. */
void flush_thread_request_stop(void);

/* For when all of the program's threads have ended. Ours must not keep the process alive, so the
 * flush thread calls exit(0), as the program's last thread would have. */
void flush_thread_end_process(void);

/* These return once the records are queued; false if they gave up waiting. */
bool flush_thread_flush(void);
bool flush_thread_finish(void);
bool flush_thread_salvage(void); /* async-signal-safe */

#endif

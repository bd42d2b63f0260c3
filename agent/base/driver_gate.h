/* What the agent shares with the preloaded library of gate/, through which the program's calls of
 * the CUDA driver pass. While the gate is closed they wait outside the driver, and so outside
 * CUPTI. gate/README.md says why nothing less will do. */
#ifndef AGENT_BASE_DRIVER_GATE_H
#define AGENT_BASE_DRIVER_GATE_H

#include "base/eventcount.h"

#include <stdbool.h>

#define DRIVER_GATE_FILE "graphagent/gate.so" /* beside libagent.so */
#define DRIVER_GATE_SYMBOL "graphagent_driver_gate_1"

/* What the agent must learn even while CUPTI is away. */
enum driver_news {
    NEWS_EXEC_REPLACED, /* the handle no longer means the graph exec that it did */
    NEWS_EXEC_UPDATED,  /* from another graph, whose nodes may have other scopes */
    NEWS_PROFILER_START,
    NEWS_PROFILER_STOP,
};

/* `exec` is 0 for the profiler's calls. It runs after the call, on its thread, outside the gate for
 * the profiler's calls and inside it for the others. */
typedef void driver_listener(enum driver_news news, uint64_t exec);

struct driver_gate {
    /* One thread at a time may close it. That thread's own calls pass. */
    void (*close)(void);
    void (*open)(void);

    /* Whether this thread is in a call that came through the gate. */
    bool (*is_in_call)(void);

    /* Whether a call is under way, or a capture open. Once that is false behind a closed gate, no
     * call is made. */
    bool (*is_busy)(void);

    /* The open captures, and the calls under way that begin one or may destroy a context. No event
     * may be recorded on a context meanwhile. */
    atomic_int exclusive_count;
    atomic_uint context_release_count;

    /* The first thing that the program did for which letting go is not known to be safe. */
    _Atomic(const char *) hazard;

    _Atomic(driver_listener *) listener;
};

#endif

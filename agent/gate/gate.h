/* A call's way through the gate. */
#ifndef AGENT_GATE_GATE_H
#define AGENT_GATE_GATE_H

#include "base/driver_gate.h"

#include <signal.h>
#include <sys/types.h>

extern struct driver_gate driver_gate;

/* For the inline functions below. */
#pragma GCC visibility push(hidden)
extern _Atomic(pid_t) gate_closing_process; /* 0 while open; a forked child has no one to open it */
extern _Thread_local struct gate_thread {
    atomic_bool *is_in_fast_call; /* NULL if the thread has no such flag */
    volatile sig_atomic_t depth;  /* of its calls under way */
    int capture_count;
    bool has_closed;
} gate_thread;
#pragma GCC visibility pop

/* The first is kept, in driver_gate.hazard. */
void gate_note_hazard(const char *hazard);

/* Calls may nest. Entering waits while the gate is closed. An exclusive call is counted in
 * driver_gate.exclusive_count. */
void gate_enter(bool is_exclusive);
void gate_leave(bool is_exclusive);

/* The same for most calls, with no fence: whoever closes the gate has the kernel run one on every
 * thread. If this returns false, use gate_enter(). It does in a signal handler that has interrupted
 * a fast call, whose flag must stay set. */
static inline bool gate_try_enter_fast(void)
{
    atomic_bool *flag = gate_thread.is_in_fast_call;
    if (!flag || atomic_load_explicit(flag, memory_order_relaxed))
        return false;
    atomic_store_explicit(flag, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&gate_closing_process, memory_order_acquire)) {
        atomic_store_explicit(flag, false, memory_order_relaxed);
        return false;
    }
    gate_thread.depth++;
    return true;
}

static inline void gate_leave_fast(void)
{
    gate_thread.depth--;
    atomic_store_explicit(gate_thread.is_in_fast_call, false, memory_order_release);
}

/* Within a call. A thread passes a closed gate until it has ended its captures. */
void gate_begin_capture(void);
void gate_end_capture(void);

#endif

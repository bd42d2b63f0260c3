/* Decides for each launch of a CUDA graph what is stored of it, and whether records are on for it.
 *
 * A launch with records on points each kernel of the executable at a timestamp slot. A launch with
 * records off leaves those pointers, so its kernels write their ends over what the slots hold. An
 * executable is therefore launched with records off only if its slots hold nothing that is stored:
 *
 *   - after a replay that is timed, one more has records on, and its records are discarded;
 *   - that is repeated before CUPTI can hand those slots to other work. */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_REPLAY_POLICY_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_REPLAY_POLICY_H

#include "event/event.h"
#include "source/cupti/activity/activity_control.h"

/* One call of cuGraphLaunch. */
struct replay_call {
    uint64_t exec;
    enum launch_detail detail;
    enum records_hold hold;
    bool is_whole;         /* so that it has no node records, whatever it holds */
    uint64_t first_slot;   /* with HOLD_ON */
    unsigned enable_count; /* at its entry */
};

struct replay_call replay_policy_enter(uint64_t exec);

/* Returns whether CUPTI may have made records of the replay's nodes. */
bool replay_policy_leave(const struct replay_call *call, bool has_launched);

/* After an instantiation, or with `is_new` false an update, whose graph could be read. */
void replay_policy_note_build(uint64_t exec, bool is_new, uint32_t node_count,
                              bool has_conditional);

/* After replay_policy_note_build(), for a graph exec that is timed as a whole in every mode, or
 * whose every replay is timed because it launches graphs. */
void replay_policy_note_device_work(uint64_t exec, bool is_whole, bool launches_graphs);
bool replay_policy_is_whole(uint64_t exec);

void replay_policy_forget(uint64_t exec);

#endif

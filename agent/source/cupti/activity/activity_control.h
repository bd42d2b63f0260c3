/* Switches CUPTI's kernel, copy and memset records on and off, for pauses and for sampling.
 *
 * The switch is process-wide, and CUPTI can crash if it moves during a launch. So each launch, and
 * each upload, edit and destruction of a graph exec, holds it where it is, on or off, but for eager
 * work at the exit. replay_policy.h says when a CUDA graph may be launched without them.
 */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_CONTROL_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_CONTROL_H

#include "base/clock.h"
#include "config/settings.h"

/* Each record takes a timestamp slot in a device buffer of 100,000, which by its headers CUPTI may
 * reuse once it is full. So a slot is safe from reuse while fewer than this many have been taken
 * since. */
enum {
    SAFE_SLOT_DISTANCE = 50000
};

#define MAX_SWITCH_WAIT_NS (10 * SECOND_NS)

void activity_control_start(struct replay_sampling wanted);
struct replay_sampling activity_control_sampling(void);

void activity_control_set_recording(bool is_on);
bool activity_control_is_recording(void);

/* Never switches the records again, as they are another tool's or the process is ending. */
void activity_control_relinquish(void);

/* Records are on from a hold until its release. Holds may overlap, on any threads. One waits up to
 * MAX_SWITCH_WAIT_NS for the calls that hold them off, which may be waiting for its thread. Calls
 * of other threads that need no records go on for half of a long wait. */
void activity_control_hold(void);
void activity_control_release(void);

/* After cuptiFinalize() and a new subscription, under a hold: switches the records on again. */
void activity_control_restart(void);

/* What a call holds from its entry until activity_control_end_hold(). */
enum records_hold {
    HOLD_NONE,
    HOLD_OFF,
    HOLD_ON,
    HOLD_ON_FOR_TRACE, /* and its eager work is stored */
};

/* Takes a HOLD_OFF, unless the records are needed. They come on again at the next hold. */
bool activity_control_try_hold_off(void);

/* For a call that needs no records, but during which they must not be switched. */
enum records_hold activity_control_hold_as_is(void);

/* For a call that launches eager work. While recording, it locks only in the sample mode. */
enum records_hold activity_control_enter_eager(void);

/* Holds the records if they are on. Eager work that is not stored takes no hold from now on, so
 * that busy threads do not keep them on while CUPTI is torn down. */
enum records_hold activity_control_begin_exit(void);

void activity_control_end_hold(enum records_hold hold);

/* How often the records have been switched on. */
unsigned activity_control_enable_count(void);

/* Notes that `count` slots are about to be taken, and returns how many were taken before. */
uint64_t activity_control_take_slots(uint64_t count);

#endif

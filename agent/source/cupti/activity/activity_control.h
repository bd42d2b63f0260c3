/* Switches CUPTI's records on and off, for pauses and for sampling.
 *
 * The switch is process-wide. So that no thread's work is lost to another's sampling, records go
 * off only while no thread is inside the gate, and whoever enters switches them on again. Outside
 * the sample mode, entering costs nothing. */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_CONTROL_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_CONTROL_H

#include "config/settings.h"
#include "event/event.h"

void activity_control_start(struct replay_sampling wanted);
void activity_control_set_recording(bool is_on);

/* Lets no further launch in, and leaves the records as they are. */
void activity_control_close(void);

/* Never switches the records again, as they are another tool's. */
void activity_control_relinquish(void);

/* Around a call that launches eager work. activity_control_leave() follows only if this returned
 * true, which it does while runs are recorded. */
bool activity_control_enter(void);
void activity_control_leave(void);

/* Like activity_control_enter() for a replay, but activity_control_leave() does not follow for
 * DETAIL_COUNTED. */
bool activity_control_enter_replay(uint64_t exec, enum launch_detail *detail);

/* Around an instantiation or update. Records must be on then, or the bodies of its conditionals
 * will never give any. */
void activity_control_enter_build(void);
void activity_control_leave_build(void);

/* A body's records name no launch, so they could not be told from those of a counted replay. */
void activity_control_always_trace(uint64_t exec);

void activity_control_forget_graph_exec(uint64_t exec);

#endif

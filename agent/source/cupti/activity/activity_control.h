/* Switches CUPTI's records on and off, for pauses and for sampling.
 *
 * The switch is process-wide. So that no thread's work is lost to another's sampling, records go
 * off only while no thread is inside the gate, and whoever enters switches them on again. Outside
 * the sample mode, entering costs nothing. */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_CONTROL_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_ACTIVITY_CONTROL_H

#include "event/event.h"
#include "config/settings.h"

void gate_start(struct sampling wanted);
void gate_set_recording(bool is_on);

/* Lets no further launch in, and leaves the records as they are. */
void gate_close(void);

/* Never switches the records again, as they are another tool's. */
void gate_let_go(void);

/* Around a call that launches eager work. gate_leave() follows only if this returned true, which it
 * does while runs are recorded. */
bool gate_enter(void);
void gate_leave(void);

/* Like gate_enter() for a replay, but gate_leave() does not follow for DETAIL_COUNTED. */
bool gate_enter_replay(uint64_t executable, enum launch_detail *detail);

/* Around an instantiation or update. Records must be on then, or the bodies of its conditionals
 * will never give any. */
void gate_enter_build(void);
void gate_leave_build(void);

/* A body's records name no launch, so they could not be told from those of a counted replay. */
void gate_always_trace(uint64_t executable);

void gate_forget_executable(uint64_t executable);

#endif

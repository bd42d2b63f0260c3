/* Another reader of CUPTI's records in the program, such as a benchmark's timer.
 *
 * It needs no subscription, so CUPTI refuses neither of us, and serves whoever registered buffers
 * last. Nothing announces that. The sign is a launch that takes no place in our buffers.
 *
 * One that came before us cannot be told. CUPTI's refusal of serial kernel records would give it
 * away, but once those have been on, every flush waits for the GPU. */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_FOREIGN_CLIENT_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_FOREIGN_CLIENT_H

#include "source/cupti/library.h"

/* Once our callbacks are enabled. */
void foreign_client_watch(CUpti_SubscriberHandle ours);

/* Whether cuptiFinalize() has ended our subscription. */
bool foreign_client_has_finalized(void);

/* Around a call that launches a kernel with the records on. The second takes the first's result. */
unsigned foreign_client_before_launch(void);
void foreign_client_after_launch(unsigned period);

/* For the pump, after each flush. Once true, it stays so. */
bool foreign_client_has_taken_over(void);

#endif

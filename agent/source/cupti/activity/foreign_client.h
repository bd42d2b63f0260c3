/* Detects another reader of CUPTI's activity records in the program, such as a benchmark's timer.
 *
 * Such a client needs no subscription, so CUPTI refuses neither of us, and silently serves whoever
 * registered buffers last. The symptom is a launch that leaves no record in our buffers.
 *
 * A client that registered before us cannot be detected. CUPTI's refusal of serial kernel records
 * would reveal it, but once those have been enabled, every flush waits for the GPU. */
#ifndef AGENT_SOURCE_CUPTI_ACTIVITY_FOREIGN_CLIENT_H
#define AGENT_SOURCE_CUPTI_ACTIVITY_FOREIGN_CLIENT_H

#include "source/cupti/library.h"

/* Call it once our callbacks are enabled. */
void foreign_client_watch(CUpti_SubscriberHandle ours);

/* Whether cuptiFinalize() has ended our subscription. */
bool foreign_client_has_finalized(void);

/* Around a call that launches a kernel with the records on. Pass the result of
 * foreign_client_before_launch() as `period`. */
unsigned foreign_client_before_launch(void);
void foreign_client_after_launch(unsigned period);

/* Flush thread only, after each flush. Once true, it stays so. */
bool foreign_client_has_taken_over(void);

#endif

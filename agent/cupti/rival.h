/* Another reader of CUPTI's records in the program, such as a benchmark's timer.
 *
 * It needs no subscription, so CUPTI refuses neither of us, and serves whoever registered buffers
 * last. Nothing announces that. The sign is a launch that takes no place in our buffers. */
#ifndef AGENT_CUPTI_RIVAL_H
#define AGENT_CUPTI_RIVAL_H

#include <stdbool.h>

/* Only before our own records are on, and while no kernel can be launched. */
bool rival_came_first(void);

/* Around a call that launches a kernel with the records on. The second takes the first's result. */
unsigned rival_before_launch(void);
void rival_after_launch(unsigned period);

/* For the pump, after each flush. Once true, it stays so. */
bool rival_has_taken_over(void);

#endif

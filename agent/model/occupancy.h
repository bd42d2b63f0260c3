#ifndef AGENT_MODEL_OCCUPANCY_H
#define AGENT_MODEL_OCCUPANCY_H

#include "event/event.h"

/* The share of a multiprocessor's warps that a kernel can keep resident, given its threads, its
 * registers and all of the shared memory. Negative if the figures are not valid. */
double occupancy_of(const struct device_facts *device, const struct launch_shape *shape,
                    const struct kernel_usage *usage);

#endif

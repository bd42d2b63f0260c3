/* The options that say what the device can do, for the verbs that use a roofline. */
#ifndef GRAPHEXPORT_CMD_PEAKS_H
#define GRAPHEXPORT_CMD_PEAKS_H

#include "analysis/stats/roofline.h"
#include "cmd/invocation.h"

/* Of a verb with OPTION_PEAKS, once its trace is open. */
bool peaks_read(struct peaks *peaks, const struct invocation *invocation, struct error *err);

#endif

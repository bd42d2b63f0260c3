/* Which code lies behind a kernel's handle.
 *
 * The program loads an image (PTX, a fatbin or a cubin) and gets handles from it. The driver makes
 * a module of the image, often only at the first launch, and announces its cubin but not its image.
 * A module belongs to an image if it was loaded during a call on that image, or if it is the only
 * unclaimed one that defines a kernel which ran from that image. */
#ifndef AGENT_BUILDER_SYMBOLS_KERNEL_IDENTITY_H
#define AGENT_BUILDER_SYMBOLS_KERNEL_IDENTITY_H

#include "model/model.h"

struct kernel_identity *kernel_identity_new(void);

/* Takes the events from EVENT_MODULE_LOADED to EVENT_HANDLE_FOUND. */
void kernel_identity_consume(struct model *model, const struct event *event);

/* Some of those events were lost. */
void kernel_identity_lose_track(struct model *model);

/* Modules were loaded before the agent started. */
void kernel_identity_start_late(struct model *model);

/* A hash that is not certain is left unknown. `symbol` is not empty; `key` is the handle, or 0. */
struct function *kernel_identity_resolve(struct model *model, const char *symbol, uint64_t key);

#endif

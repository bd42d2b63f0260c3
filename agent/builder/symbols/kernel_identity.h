/* Which code lies behind a kernel's handle.
 *
 * The program loads an image (PTX, a fatbin or a cubin) and gets handles from it. The driver makes
 * a module of the image, often only at the first launch, and announces its cubin but not its image.
 * A module belongs to an image if it was loaded during a call on that image, or if it is the only
 * unclaimed one that defines a kernel which ran from that image. */
#ifndef AGENT_BUILDER_SYMBOLS_KERNEL_IDENTITY_H
#define AGENT_BUILDER_SYMBOLS_KERNEL_IDENTITY_H

#include "builder/state/state.h"

/* Takes the events from EVENT_MODULE_LOADED to EVENT_HANDLE_FOUND. */
void kernel_identity_consume(struct builder *builder, const struct event *event);

/* Some of those events were lost. */
void kernel_identity_lose_track(struct builder *builder);

/* Modules were loaded before the agent started. */
void kernel_identity_start_late(struct builder *builder);

/* The function behind the driver's handle `key`, which is 0 if unknown. A hash that is not certain
 * is left unknown. NULL for an empty symbol. */
struct function *kernel_identity_resolve(struct builder *builder, const char *symbol, uint64_t key);

#endif

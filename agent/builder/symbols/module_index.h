/* Finds the loaded modules that have an id, or define a kernel, without visiting the others. */
#ifndef AGENT_BUILDER_SYMBOLS_MODULE_INDEX_H
#define AGENT_BUILDER_SYMBOLS_MODULE_INDEX_H

#include "builder/state/state.h"
#include "builder/symbols/code_cache.h"

/* In place of an image's serial: the unclaimed modules, and all modules. */
#define NO_IMAGE UINT64_C(0)
#define ANY_IMAGE UINT64_MAX

/* The index borrows the module in between. */
void module_index_add(struct oom_guard *oom, struct module_index *index, struct module *module);
void module_index_remove(struct module_index *index, struct module *module);

/* Sets module->image. */
void module_index_claim(struct oom_guard *oom, struct module_index *index, struct module *module,
                        uint64_t image);

/* The newest with that id, or NULL. */
struct module *module_with_id(const struct module_index *index, uint64_t id);

/* The first in the list of that image's modules that define the kernel, or NULL. */
const struct module_link *modules_with_kernel(const struct module_index *index, const char *symbol,
                                              uint64_t image);

#endif

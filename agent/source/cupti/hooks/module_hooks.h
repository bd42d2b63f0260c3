/* Tells the builder of the images that the program loads, the handles that it gets from them, and
 * the cubins that the driver makes of them. */
#ifndef AGENT_SOURCE_CUPTI_HOOKS_MODULE_HOOKS_H
#define AGENT_SOURCE_CUPTI_HOOKS_MODULE_HOOKS_H

#include "source/cupti/api_call.h"

extern const struct hook module_hooks[];

void module_hooks_on_loaded(const CUpti_ModuleResourceData *module);
void module_hooks_on_unloading(const CUpti_ModuleResourceData *module);

#endif

/* Kernels' functions: one for each symbol and each piece of code behind that symbol. */
#ifndef AGENT_BUILDER_SYMBOLS_FUNCTIONS_H
#define AGENT_BUILDER_SYMBOLS_FUNCTIONS_H

#include "model/model.h"

struct functions *functions_new(void);

/* The function behind the driver's `handle`, which is 0 if unknown. NULL for an empty symbol. */
struct function *function_launched(struct model *model, const char *symbol, uint64_t handle);

/* The function with these hashes, each 0 if unknown. NULL for an empty symbol. */
struct function *function_find(struct model *model, const char *symbol, uint64_t ptx_hash,
                               uint64_t code_hash);

#endif

/* Kernels' functions: one for each symbol and each piece of code behind that symbol. */
#ifndef AGENT_BUILDER_SYMBOLS_FUNCTIONS_H
#define AGENT_BUILDER_SYMBOLS_FUNCTIONS_H

#include "builder/state/state.h"

/* The function with these hashes, each 0 if unknown. NULL for an empty symbol. */
struct function *function_find(struct builder *builder, const char *symbol, uint64_t ptx_hash,
                               uint64_t code_hash);

#endif

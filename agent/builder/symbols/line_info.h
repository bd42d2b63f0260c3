/* What --lines and --pc-sampling keep of the kernels that ran: line tables, PTX and samples. */
#ifndef AGENT_BUILDER_SYMBOLS_LINE_INFO_H
#define AGENT_BUILDER_SYMBOLS_LINE_INFO_H

#include "builder/state/state.h"
#include "builder/symbols/code_cache.h"

/* Takes over `text`, which may be NULL. */
void line_info_add_ptx(struct builder *builder, uint64_t hash, char *text);

/* Also gives the function its file and line. */
void line_info_add_kernel(struct builder *builder, struct function *function,
                          const struct module *module, const struct module_kernel *kernel);

void line_info_add_pc_samples(struct builder *builder, const struct event *event);

#endif

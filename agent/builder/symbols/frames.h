/* From the frames of an EVENT_STACK to functions, files and lines. */
#ifndef AGENT_BUILDER_SYMBOLS_FRAMES_H
#define AGENT_BUILDER_SYMBOLS_FRAMES_H

#include "builder/symbols/call_sites.h"

/* The program's own frames, inlined ones included, the outermost first and with no `caller`. Those
 * of the C library's start-up and of CUDA are left out. The caller frees the array. */
struct stack_frame *frames_resolve(struct model *model, const struct event *event, size_t *count);

#endif

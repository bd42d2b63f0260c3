/* From the frames of an EVENT_STACK to functions, files and lines. */
#ifndef AGENT_BUILDER_SYMBOLS_FRAMES_H
#define AGENT_BUILDER_SYMBOLS_FRAMES_H

#include "builder/state/state.h"

/* Its strings are interned. All members but `function` may be unknown. */
struct stack_frame {
    const char *function, *file, *object;
    int64_t line;
};

/* The program's own frames, inlined ones included, the outermost first. Those
 * of the C library's start-up, of CUDA and of our PyTorch hook are left out. The caller frees the
 * array. */
struct stack_frame *frames_resolve(struct builder *builder, const struct event *event,
                                   size_t *count);

#endif

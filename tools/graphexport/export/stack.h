/* What lies above a piece of work, across a replay: the scopes of the launch, the graph_launch, the
 * scopes of the capture, and last the work itself. */
#ifndef GRAPHEXPORT_EXPORT_STACK_H
#define GRAPHEXPORT_EXPORT_STACK_H

#include "trace/selection.h"

enum {
    STACK_MAX_FRAMES = 2 * (TRACE_MAX_DEPTH + 2)
};

/* Empty if `count` is 0; the frames need no zeroing. */
struct stack {
    size_t count;
    const struct node *frames[STACK_MAX_FRAMES]; /* outermost first */
};

/* Appends the scopes that enclose `node`, then `node`. Takes NULL. */
void stack_extend(struct stack *stack, const struct node *node);

/* How many of its frames the selection shows; 0 if it leaves the stack out. A matched scope selects
 * the replays that are launched in it, and --depth counts on into them. */
size_t stack_shown_count(const struct stack *stack, const struct selection *selection);

/* The frame's name, which still needs escaping, and the word that goes before it. */
const char *frame_name(const struct node *node, bool labels_op);
const char *frame_prefix(const struct node *node);

#endif

/* A command line as /proc gives it: `size` bytes of NUL-terminated words, with a NUL after them. */
#ifndef AGENT_RUNTIME_COMMAND_H
#define AGENT_RUNTIME_COMMAND_H

#include "base/alloc.h"

#include <stddef.h>

/* As a shell would take it, for the caller to free. For the writer thread. */
char *command_quote(struct oom_guard *oom, const char *arguments, size_t size);

/* An interpreter's first operand; NULL for another program, or if it runs a module or a string. */
const char *command_script(const char *executable, const char *arguments, size_t size);

#endif

/* Reads where another thread is in its Python code, while that thread runs on.
 *
 * Its frames can change or be freed at any moment. So every read is a copy that the kernel makes,
 * which cannot fault, and each object's type and bounds are checked before it is believed. */
#ifndef AGENT_HOSTSTACK_PYTHON_PEEK_H
#define AGENT_HOSTSTACK_PYTHON_PEEK_H

#include "hoststack/python_layout.h"

#include <limits.h>

struct python_line {
    uint64_t number; /* 0 if it is unknown */
    char file[PATH_MAX], function[NAME_MAX];
};

/* The innermost frame of the program's own code: that outside the standard library, installed
 * packages and our PyTorch hook. With none, the innermost of all. False if it cannot be read. */
bool python_peek(const struct python_layout *layout, const void *thread_state,
                 struct python_line *line);

#endif

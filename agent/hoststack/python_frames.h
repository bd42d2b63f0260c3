/* The calling thread's Python frames, read without the GIL: waiting for it inside a driver call
 * could deadlock. A thread's own frames stand still while it is in native code. */
#ifndef AGENT_HOSTSTACK_PYTHON_FRAMES_H
#define AGENT_HOSTSTACK_PYTHON_FRAMES_H

#include <stdbool.h>
#include <stdio.h>

/* Writes them as the tail of an EVENT_STACK. False if there are none, or they cannot be read. */
bool python_frames_write(FILE *frames);

#endif

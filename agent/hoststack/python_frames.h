/* The calling thread's Python frames, read without the GIL: waiting for it inside a driver call
 * could deadlock. A thread's own frames stand still while it is in native code. */
#ifndef AGENT_HOSTSTACK_PYTHON_FRAMES_H
#define AGENT_HOSTSTACK_PYTHON_FRAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Writes them as the tail of an EVENT_STACK. False if there are none, or they cannot be read. */
bool python_frames_write(FILE *frames);

/* False if the thread is not running Python. Otherwise sets `hash` from the position of every
 * frame, with no system call, or to 0 in a Python whose frames are laid out in an unknown way. */
bool python_frames_hash(uint64_t *hash);

/* Tells python_sampler.h that the thread has launched work. */
void python_frames_note_launch(void);

#endif

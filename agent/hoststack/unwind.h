/* Takes the calling thread's stack.
 *
 * EVENT_STACK is followed by frames, the innermost first. Each is 8 bytes and two strings: for
 * native code an address within an object, its path and ""; for Python a line, file and name. */
#ifndef AGENT_HOSTSTACK_UNWIND_H
#define AGENT_HOSTSTACK_UNWIND_H

/* The main program's path in such a frame. */
#define MAIN_PROGRAM_PATH "/proc/self/exe"

/* Queues the thread's Python frames if it has any, else its native frames less those in the agent.
 * Keeps errno. */
void unwind_and_push(void);

#endif

/* Blocks that the program's threads allocated, and that the writer is done with.
 *
 * The writer leaves their freeing to other threads. Their heaps' locks may be held for good, by a
 * thread that called exit() from a signal handler in the middle of malloc(). */
#ifndef AGENT_QUEUE_DEFERRED_FREE_H
#define AGENT_QUEUE_DEFERRED_FREE_H

enum {
    DEFERRED_FREE_MIN_BYTES = sizeof(void *)
};

/* `block` is NULL, or has at least DEFERRED_FREE_MIN_BYTES. */
void deferred_free_add(void *block);

/* Frees all that was dropped. For any thread but the writer. */
void deferred_free_run(void);

#endif

/* Blocks that the program's threads allocated, and that the writer is done with.
 *
 * The writer must not free them: a thread that calls exit() from a signal handler inside malloc()
 * holds its arena's lock for good, and the writer would hang. Other threads free them instead. */
#ifndef AGENT_QUEUE_DEFERRED_FREE_H
#define AGENT_QUEUE_DEFERRED_FREE_H

enum {
    DEFERRED_FREE_MIN_BYTES = sizeof(void *)
};

/* `block` is NULL, or has at least DEFERRED_FREE_MIN_BYTES. */
void deferred_free_add(void *block);

/* Frees all blocks added so far. For any thread but the writer. */
void deferred_free_run(void);

#endif

/* The C API of graphagent. Link with -lagent.
 *
 * Recording is off until graphagent_enable(), unless the library was injected. While it is off,
 * scopes and captures are still tracked and only runs go unrecorded. Scopes belong to the calling
 * thread and nest with its NVTX ranges.
 *
 * Every function is thread-safe and keeps errno. Except in the is_ functions, the result is 0 or a
 * negative errno value: -EINVAL for a bad argument, -EIO if the trace cannot be written.
 */
#ifndef GRAPHAGENT_H
#define GRAPHAGENT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Work that CUPTI cannot see. It has a duration but no start, device or stream. */
struct graphagent_kernel {
    size_t size; /* sizeof this struct */
    const char *name;
    uint64_t ptx_hash, duration_ns; /* a ptx_hash of 0 means unknown */
    uint32_t grid[3], block[3], shared_bytes;
};

int graphagent_enable(void);
int graphagent_disable(void);
int graphagent_is_enabled(void);

/* Opens a scope named "Layer <index>". */
int graphagent_push_layer(uint32_t index);

/* Opens a brick. 0 elements means unknown. */
int graphagent_push_brick(const char *name, uint64_t elements);

/* Closes the newest scope that this thread opened through this API; -ENOENT if there is none. */
int graphagent_pop(void);

/* 1 if this thread has closed all scopes that it opened through this API, and no more; else 0. */
int graphagent_is_balanced(void);

/* Declares what this run of the innermost open scope computes and moves, for the roofline.
 * 0 means unknown. */
int graphagent_describe_brick(uint64_t flops, uint64_t bytes);

/* Records one run of a brick that the caller timed. */
int graphagent_record_brick(const char *name, uint64_t duration_ns, uint64_t elements);

/* Records one execution of a kernel that the caller timed, under the open scopes. */
int graphagent_record_kernel(const struct graphagent_kernel *kernel);

/* Makes the views omit what ran before, such as a warm-up. CUDA graphs keep their structure. */
int graphagent_clear(void);

/* Finished work is in the file on return; -ETIMEDOUT if the disk does not answer. */
int graphagent_flush(void);

/* Flushes, then has the graphexport installed with the library write <prefix>_<graph id>.dot.
 * -ENOENT if nothing has been recorded. */
int graphagent_export_dot(const char *prefix);

#ifdef __cplusplus
}
#endif

#endif

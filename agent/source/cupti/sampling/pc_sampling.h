/* CUPTI's PC sampling, for --pc-sampling. Kernels keep running side by side, so a sample names a
 * cubin, a function and an offset, but no launch. Without the setting nothing here does anything.
 */
#ifndef AGENT_SOURCE_CUPTI_SAMPLING_PC_SAMPLING_H
#define AGENT_SOURCE_CUPTI_SAMPLING_PC_SAMPLING_H

#include "source/cupti/library.h"

/* Before any callback is enabled. */
void pc_sampling_start(void);

/* The checksum by which PC samples identify this cubin; 0 if none are taken. */
uint64_t pc_sampling_checksum(const void *cubin, size_t size);

void pc_sampling_add_context(CUcontext context);
void pc_sampling_remove_context(CUcontext context);

/* These queue the samples that are ready, and at the end all of them. */
void pc_sampling_collect(void);
void pc_sampling_finish(void);

#endif

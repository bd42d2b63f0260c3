/* What each version of CUPTI can be relied on for. README.md has the evidence. */
#ifndef AGENT_SOURCE_CUPTI_VERSION_H
#define AGENT_SOURCE_CUPTI_VERSION_H

#include <stdbool.h>
#include <stdint.h>

/* As cuptiGetVersion() gives them. They were counted singly until 13.0. */
enum {
    VERSION_12_0 = 18,
    VERSION_12_8 = 26,
    VERSION_13_0 = 130000,
    VERSION_13_0_UPDATE_1 = 130001,
    VERSION_13_1 = 130100,
    VERSION_13_2 = 130200,
    VERSION_13_3 = 130300,
    VERSION_14_0 = 140000,
};

/* Another major version may lay its records out differently. */
static inline bool version_is_supported(uint32_t version)
{
    return version >= VERSION_12_0 && version < VERSION_14_0;
}

/* Whether the members of its records were found where activity/records.c reads them. */
static inline bool version_is_checked(uint32_t version)
{
    return version < VERSION_13_3;
}

/* Whether a flush is known to write finished records into a buffer that CUPTI keeps. */
static inline bool version_allows_early_reading(uint32_t version)
{
    return version == VERSION_12_8 || (version >= VERSION_13_0 && version < VERSION_13_1);
}

/* Whether graphs that the device launches can be timed beside the nodes of other graphs. That takes
 * switching which NVIDIA does not document, so it is done only where it was tried. */
static inline bool version_times_device_graphs(uint32_t version)
{
    return version == VERSION_13_0_UPDATE_1;
}

/* By NVIDIA's release notes, disabling kernel records can deadlock in 13.0 before Update 1. */
static inline bool version_allows_disabling_records(uint32_t version)
{
    return version != VERSION_13_0;
}

/* From 12.9 to 13.1, records of peer copies (MEMCPY2) make the GPU fault if a graph's first launch
 * follows a device copy, even with one GPU. */
static inline bool version_allows_peer_copy_records(uint32_t version)
{
    return version <= VERSION_12_8 || version >= VERSION_13_2;
}

/* The one version with which windows were soaked. PyTorch has seen earlier ones crash. */
static inline bool version_allows_detaching(uint32_t version)
{
    return version == VERSION_13_0_UPDATE_1;
}

#endif

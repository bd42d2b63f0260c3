/* From the driver's descriptions of work to operations. */
#ifndef AGENT_SOURCE_CUPTI_OPERATIONS_H
#define AGENT_SOURCE_CUPTI_OPERATIONS_H

#include "event/event.h"
#include "source/cupti/library.h"

/* Only the record has the direction of a copy between unified addresses. */
static inline enum variant direction_between(CUmemorytype source, CUmemorytype target)
{
    if (source == CU_MEMORYTYPE_UNIFIED || target == CU_MEMORYTYPE_UNIFIED)
        return VARIANT_NONE;
    if (source == CU_MEMORYTYPE_HOST)
        return target == CU_MEMORYTYPE_HOST ? VARIANT_HOST_TO_HOST : VARIANT_HOST_TO_DEVICE;
    return target == CU_MEMORYTYPE_HOST ? VARIANT_DEVICE_TO_HOST : VARIANT_DEVICE_TO_DEVICE;
}

static inline struct operation operation_of_copy(const CUDA_MEMCPY3D *copy)
{
    return (struct operation){NODE_MEMCPY,
                              direction_between(copy->srcMemoryType, copy->dstMemoryType),
                              .bytes = copy->WidthInBytes * copy->Height * copy->Depth};
}

/* These take any version of the parameters, hence macros. */
#define OPERATION_OF_MEMSET(fill) \
    ((struct operation){NODE_MEMSET, .bytes = (fill)->width * (fill)->height * (fill)->elementSize})

#define SHAPE_OF(launch)                                                                    \
    ((struct launch_shape){{(launch)->gridDimX, (launch)->gridDimY, (launch)->gridDimZ},    \
                           {(launch)->blockDimX, (launch)->blockDimY, (launch)->blockDimZ}, \
                           (launch)->sharedMemBytes})

#endif

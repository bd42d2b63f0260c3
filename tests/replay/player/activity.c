#include "player/activity.h"

#include "format/fatal.h"

/* Runs `action(fields)`, with `fields` pointing to the record as its own type. */
#define WITH_FIELDS(record, action)                                                         \
    switch ((record)->id) {                                                                 \
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:                                             \
        action(((kernel_record *)(record)->body));                                          \
        break;                                                                              \
    case CUPTI_ACTIVITY_KIND_MEMCPY:                                                        \
        action(((memcpy_record *)(record)->body));                                          \
        break;                                                                              \
    case CUPTI_ACTIVITY_KIND_MEMCPY2:                                                       \
        action(((peer_record *)(record)->body));                                            \
        break;                                                                              \
    case CUPTI_ACTIVITY_KIND_MEMSET:                                                        \
        action(((memset_record *)(record)->body));                                          \
        break;                                                                              \
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:                                                   \
        action(((graph_record *)(record)->body));                                           \
        break;                                                                              \
    default:                                                                                \
        fatal("the recording has an activity record of the unknown kind %u", (record)->id); \
    }

struct activity activity_read(const struct entry *record)
{
    const device_graph_record *launched = record->body;
    if (record->id == CUPTI_ACTIVITY_KIND_DEVICE_GRAPH_TRACE)
        return (struct activity){launched->start,    launched->end,       0, launched->graphId,
                                 launched->deviceId, launched->contextId, 0};
    struct activity activity;
#define READ(fields)                                                                             \
    activity = (struct activity){(fields)->start,   (fields)->end,      (fields)->correlationId, \
                                 (fields)->graphId, (fields)->deviceId, (fields)->contextId,     \
                                 (fields)->streamId}
    WITH_FIELDS(record, READ)
#undef READ
    return activity;
}

uint64_t activity_node_id(const struct entry *record)
{
    switch (record->id) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return ((const kernel_record *)record->body)->graphNodeId;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return ((const memcpy_record *)record->body)->graphNodeId;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return ((const peer_record *)record->body)->graphNodeId;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return ((const memset_record *)record->body)->graphNodeId;
    default:
        return 0;
    }
}

bool activity_is_device_copy(const struct entry *record)
{
    return record->id == CUPTI_ACTIVITY_KIND_MEMCPY &&
           ((const memcpy_record *)record->body)->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOD;
}

void activity_write(struct entry *record, const struct activity *activity)
{
    if (record->id == CUPTI_ACTIVITY_KIND_DEVICE_GRAPH_TRACE) {
        device_graph_record *launched = record->body;
        launched->start = activity->start_ns;
        launched->end = activity->end_ns;
        return;
    }
#define WRITE(fields)                     \
    (fields)->start = activity->start_ns; \
    (fields)->end = activity->end_ns;     \
    (fields)->correlationId = activity->correlation_id
    WITH_FIELDS(record, WRITE)
#undef WRITE
}

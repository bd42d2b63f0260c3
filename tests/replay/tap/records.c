#include "tap/records.h"

#include "format/fatal.h"
#include "source/cupti/version.h"
#include "tap/journal.h"
#include "tap/libraries.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 1024 * 1024,
    RECORD_LIMIT_BYTES = 256,
};

static atomic_bool is_finishing;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *record_limit)
{
    *buffer = allocate(1, BUFFER_BYTES);
    *size = BUFFER_BYTES;
    *record_limit = 0;
}

static void add_record(const CUpti_Activity *record, size_t size)
{
    struct parcel body = {0};
    parcel_add(&body, record, size < RECORD_LIMIT_BYTES ? size : RECORD_LIMIT_BYTES);
    void *copy = parcel_at(&body, 0);
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        ((kernel_record *)copy)->reserved0 = NULL;
        ((kernel_record *)copy)->pAccessPolicyWindow = NULL;
        parcel_attach_text(&body, offsetof(kernel_record, name), ((kernel_record *)copy)->name);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        ((memcpy_record *)copy)->reserved0 = NULL;
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        ((peer_record *)copy)->reserved0 = NULL;
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        ((memset_record *)copy)->reserved0 = NULL;
        break;
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        ((graph_record *)copy)->reserved = NULL;
        break;
    case CUPTI_ACTIVITY_KIND_DEVICE_GRAPH_TRACE:
        ((device_graph_record *)copy)->reserved = NULL;
        break;
    default:
        parcel_release(&body);
        return;
    }
    journal_add(ENTRY_RECORD, record->kind, &body);
}

/* A record's size depends on the CUPTI that is loaded, so it is taken from where the next starts.
 */
static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t valid_size)
{
    (void)size;
    CUpti_Activity *next = NULL;
    bool has_next = valid_size && !real.cuptiActivityGetNextRecord(buffer, valid_size, &next);
    while (has_next) {
        const CUpti_Activity *record = next;
        has_next = !real.cuptiActivityGetNextRecord(buffer, valid_size, &next);
        const uint8_t *end = has_next ? (const uint8_t *)next : buffer + valid_size;
        add_record(record, (size_t)(end - (const uint8_t *)record));
    }
    if (valid_size && !is_finishing)
        journal_add(ENTRY_DELIVERY, 0, NULL);
    free(buffer);

    size_t dropped = 0;
    if (!real.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) && dropped)
        fprintf(stderr, "replay: CUPTI dropped %zu records\n", dropped);
}

static bool times_whole_graphs(void)
{
    const char *mode = getenv("GRAPHAGENT_MODE");
    return mode && strcmp(mode, "graph") == 0;
}

void records_follow_call(const struct call *call, const CUpti_CallbackData *data)
{
    static atomic_bool has_device_graphs;
    const cuGraphInstantiateWithFlags_params *build = data->functionParams;
    bool is_device_graph = call_is(call, "cuGraphInstantiateWithFlags") &&
                           (build->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
    if (is_device_graph)
        has_device_graphs = true;
    if (times_whole_graphs() ||
        !(is_device_graph || (has_device_graphs && call_is(call, "cuGraphUpload"))))
        return;
    if (data->callbackSite == CUPTI_API_ENTER)
        real.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
    else
        real.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
}

void records_enable(void)
{
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMSET,
    };
    /* As in the agent, so that times outlast a sticky error. */
    real.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED,
                                   &(size_t){1}, &(uint8_t){true});
    real.cuptiActivityEnableDeviceGraph(1);
    require_cupti(real.cuptiActivityRegisterCallbacks(give_buffer, take_buffer),
                  "cuptiActivityRegisterCallbacks");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        require_cupti(real.cuptiActivityEnable(kinds[i]), "cuptiActivityEnable");
    uint32_t version = 0;
    require_cupti(real.cuptiGetVersion(&version), "cuptiGetVersion");
    if (version_allows_peer_copy_records(version))
        require_cupti(real.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY2), "cuptiActivityEnable");

    /* CUPTI then gives no records of a graph's nodes, so one recording cannot have both. */
    if (times_whole_graphs())
        require_cupti(real.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE),
                      "cuptiActivityEnable");
}

void records_flush(void)
{
    real.cuptiActivityFlushAll(0);
}

void records_force(void)
{
    real.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void records_finish(void)
{
    is_finishing = true;
    records_force();
}

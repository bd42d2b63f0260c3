#include "source/cupti/devices.h"

#include "queue/queue.h"
#include "source/cupti/library.h"
#include "source/cupti/version.h"

enum {
    MAX_DEVICES = 64
};

static atomic_uint_fast64_t used;
static uint64_t described;

void devices_note_used(uint32_t ordinal)
{
    if (ordinal < MAX_DEVICES)
        atomic_fetch_or(&used, UINT64_C(1) << ordinal);
}

bool devices_are_used(void)
{
    return atomic_load(&used) != 0;
}

static int attribute_of(CUdevice device, CUdevice_attribute attribute)
{
    int value;
    return DRIVER_CALL(get_device_attribute, &value, attribute, device) ? value : 0;
}

static void describe(int ordinal)
{
    CUdevice device;
    char name[256] = "";
    size_t memory_bytes;
    if (!DRIVER_CALL(get_device, &device, ordinal) ||
        !DRIVER_CALL(get_device_name, name, (int)sizeof name - 1, device))
        return;
#define ATTRIBUTE(name) attribute_of(device, CU_DEVICE_ATTRIBUTE_##name)
    struct device_facts facts = {
        .id = ordinal,
        .compute_major = ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR),
        .compute_minor = ATTRIBUTE(COMPUTE_CAPABILITY_MINOR),
        .multiprocessors = ATTRIBUTE(MULTIPROCESSOR_COUNT),
        .clock_khz = ATTRIBUTE(CLOCK_RATE),
        .memory_clock_khz = ATTRIBUTE(MEMORY_CLOCK_RATE),
        .memory_bus_bits = ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH),
        .max_threads = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR),
        .max_blocks = ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR),
        .max_registers = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR),
        .max_shared_bytes = ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .reserved_shared_bytes = ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK),
        .memory_bytes = DRIVER_CALL(get_device_memory, &memory_bytes, device) ? memory_bytes : 0,
    };
#undef ATTRIBUTE
    queue_push_text(&(struct event){.kind = EVENT_DEVICE, .device = facts}, name);
}

/* The other end of a copy need not be a device that this process has used. */
static bool may_miss_peer_copies(void)
{
    int count;
    return !version_allows_peer_copy_records(cupti.version) &&
           DRIVER_CALL(get_device_count, &count) && count > 1;
}

void devices_describe_new(void)
{
    uint64_t fresh = atomic_load(&used) & ~described;
    if (fresh && !described && may_miss_peer_copies())
        queue_push(&(struct event){EVENT_PEER_RECORDS_OFF});
    described |= fresh;
    for (int ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        if (fresh >> ordinal & 1)
            describe(ordinal);
}

#include "model/devices.h"

#include "model/node.h"

enum {
    MAX_FRESH = 1 << 14,
    MAX_MERGED = 1 << 18, /* how far back a late record is still checked for overlap */
};

struct stream_name {
    uint64_t key; /* the stream's serial */
    const char *name;
    UT_hash_handle hh;
};

struct lanes {
    struct lane *table, *recent;
    struct stream_name *names;
};

struct lanes *lanes_new(void)
{
    return memory_new(sizeof(struct lanes));
}

static void reset_busy(struct device *device)
{
    device->busy_ns = device->first_start_ns = device->last_end_ns = UNKNOWN;
    device->forgotten_until_ns = INT64_MIN;
    device->fresh.count = device->merged.count = 0;
}

static struct device *device_find(struct model *model, int64_t id)
{
    struct device *device;
    TABLE_FIND(model->devices, &id, device);
    if (!device) {
        device = memory_new(sizeof *device);
        device->key = id;
        reset_busy(device);
        TABLE_ADD(model->devices, device);
    }
    return device;
}

struct lane *lane_of(struct model *model, const struct record *record)
{
    struct lanes *lanes = model->lanes;
    struct lane_key key = {record->device, record->context, record->stream};
    if (lanes->recent && memcmp(&lanes->recent->key, &key, sizeof key) == 0)
        return lanes->recent;

    struct lane *lane;
    TABLE_FIND(lanes->table, &key, lane);
    if (!lane) {
        lane = memory_new(sizeof *lane);
        lane->key = key;
        lane->id = HASH_COUNT(lanes->table) + 1;
        lane->device = device_find(model, record->device);
        TABLE_ADD(lanes->table, lane);
        MARK_CHANGED(model->changes.lanes, lane);
    }
    return lanes->recent = lane;
}

static void name_lane(struct model *model, struct lane *lane, const char *name)
{
    lane->name = name;
    MARK_CHANGED(model->changes.lanes, lane);
}

void lane_bind(struct model *model, struct lane *lane, uint64_t stream_serial)
{
    if (lane->stream_serial == stream_serial)
        return;
    lane->stream_serial = stream_serial;
    struct stream_name *named;
    TABLE_FIND(model->lanes->names, &stream_serial, named);
    if (named)
        name_lane(model, lane, named->name);
}

void lanes_name_stream(struct model *model, uint64_t stream_serial, const char *name)
{
    struct stream_name *named;
    TABLE_FIND(model->lanes->names, &stream_serial, named);
    if (!named) {
        named = memory_new(sizeof *named);
        named->key = stream_serial;
        TABLE_ADD(model->lanes->names, named);
    }
    named->name = model_intern(model, name);
    for (struct lane *lane = model->lanes->table; lane; lane = lane->hh.next)
        if (lane->stream_serial == stream_serial)
            name_lane(model, lane, named->name);
}

void device_describe(struct model *model, const struct device_facts *facts, const char *name)
{
    struct device *device = device_find(model, facts->id);
    if (device->name)
        return;
    device->facts = *facts;
    device->name = memory_copy_text(name);
    if (device == model->devices)
        model_set_meta(model, "gpu", name);
    for (size_t i = 0; i < model->nodes.count; i++) { /* their occupancy is now known */
        struct node *node = model->nodes.items[i];
        if (node->is_visible && node->is_measured)
            node_touch_row(model, node);
    }
}

static int compare_starts(const void *a, const void *b)
{
    int64_t left = ((const struct interval *)a)->start_ns;
    int64_t right = ((const struct interval *)b)->start_ns;
    return (left > right) - (left < right);
}

/* Moves the part of the union that the fresh intervals may overlap back among them. */
static void reopen_merged(struct model *model, struct device *device)
{
    int64_t earliest_ns = INT64_MAX;
    for (size_t i = 0; i < device->fresh.count; i++)
        if (device->fresh.items[i].start_ns < earliest_ns)
            earliest_ns = device->fresh.items[i].start_ns;
    if (earliest_ns < device->forgotten_until_ns)
        model_diagnose(model, DIAGNOSTIC_BUSY_APPROXIMATE, 1, "");
    if (device->first_start_ns == UNKNOWN || earliest_ns < device->first_start_ns)
        device->first_start_ns = earliest_ns;

    sum_add(&device->busy_ns, 0);
    while (device->merged.count &&
           device->merged.items[device->merged.count - 1].end_ns >= earliest_ns) {
        struct interval last = device->merged.items[--device->merged.count];
        device->busy_ns -= last.end_ns - last.start_ns;
        APPEND(device->fresh) = last;
    }
}

static void forget_oldest(struct device *device)
{
    if (device->merged.count < MAX_MERGED + MAX_MERGED / 2)
        return;
    size_t forgotten = device->merged.count - MAX_MERGED;
    device->forgotten_until_ns = device->merged.items[forgotten - 1].end_ns;
    memmove(device->merged.items, device->merged.items + forgotten,
            MAX_MERGED * sizeof *device->merged.items);
    device->merged.count = MAX_MERGED;
}

static void merge_busy(struct model *model, struct device *device)
{
    if (!device->fresh.count)
        return;
    reopen_merged(model, device);
    const struct interval *fresh = device->fresh.items;
    qsort(device->fresh.items, device->fresh.count, sizeof *fresh, compare_starts);
    for (size_t i = 0; i < device->fresh.count;) {
        struct interval span = fresh[i];
        for (i++; i < device->fresh.count && fresh[i].start_ns <= span.end_ns; i++)
            if (fresh[i].end_ns > span.end_ns)
                span.end_ns = fresh[i].end_ns;
        APPEND(device->merged) = span;
        sum_add(&device->busy_ns, span.end_ns - span.start_ns);
        if (span.end_ns > device->last_end_ns)
            device->last_end_ns = span.end_ns;
    }
    device->fresh.count = 0;
    forget_oldest(device);
}

void device_add_busy(struct model *model, struct device *device, struct interval interval)
{
    APPEND(device->fresh) = interval;
    if (device->fresh.count >= MAX_FRESH)
        merge_busy(model, device);
}

void devices_merge_busy(struct model *model)
{
    for (struct device *device = model->devices; device; device = device->hh.next)
        merge_busy(model, device);
}

void devices_clear_busy(struct model *model)
{
    for (struct device *device = model->devices; device; device = device->hh.next)
        reset_busy(device);
}

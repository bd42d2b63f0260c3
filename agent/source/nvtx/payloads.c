/* NVTX's payload extension, whose ranges carry their name inside a struct that a schema describes.
 * Its binary interface is declared here, as toolkits before 12.9 ship no header for it. */
#include "runtime/session.h"
#include "source/nvtx/message.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAYLOAD_MODULE = 2,
    SLOT_REGISTER_SCHEMA = 0,
    SLOT_PUSH = 3,
    SLOT_POP = 4,
    SLOT_START = 5,
    SLOT_END = 6,
    SLOT_IS_DOMAIN_ENABLED = 7,

    HAS_NAME = 1 << 1,
    HAS_ID = 1 << 8,
    IS_INDIRECT = 1 << 1 | 1 << 2 | 1 << 3,
    IS_POINTER = 1 << 1,
    IS_ARRAY = 7 << 4,
    ROLE = 3 << 10,
    ROLE_MESSAGE = 1 << 10,

    TYPE_TEXT = 75,
    TYPE_UTF8 = 76,
    TYPE_REGISTERED = 80,
    MAX_SCHEMAS = 1 << 16,
};

#define FIRST_DYNAMIC_ID (UINT64_C(1) << 32)

struct extension_segment {
    size_t id, slot_count;
    intptr_t *slots;
};

struct type_layout {
    uint16_t size, alignment;
};

struct extension {
    uint16_t nvtx_version, size, module, compatibility;
    size_t segment_count;
    struct extension_segment *segments;
    void *get_export;
    const struct type_layout *types; /* the first one's size is their number */
};

struct payload {
    uint64_t schema;
    size_t size;
    const char *bytes;
};

struct entry {
    uint64_t flags, type;
    const char *name, *description;
    uint64_t length, offset;
    const void *semantics, *reserved;
};

struct schema_attributes {
    uint64_t fields;
    const char *name;
    uint64_t type, flags;
    const struct entry *entries;
    size_t entry_count, size, packing;
    uint64_t id;
};

/* Never removed, so the list needs no lock. */
struct schema {
    struct schema *next;
    nvtxDomainHandle_t domain;
    uint64_t id;
    const char *name; /* for ranges that have none of their own */
    size_t offset;    /* of the message */
    size_t length;    /* of a message that is stored in place; 0 for a pointer to one */
    bool has_message;
};

static _Atomic(struct schema *) schemas;
static atomic_uint_fast64_t schema_count;
static _Atomic(struct type_layout) type_layouts[TYPE_TEXT]; /* of the numeric types */

/* Copied, as the shared object that has the table may be unloaded. */
static void keep_type_layouts(const struct type_layout *types)
{
    for (size_t type = 1; types && type < types[0].size && type < TYPE_TEXT; type++)
        atomic_store(&type_layouts[type], types[type]);
}

static bool is_text(const struct entry *entry)
{
    return entry->type == TYPE_TEXT || entry->type == TYPE_UTF8;
}

/* Zero for what cannot be laid out here: arrays and nested schemas. */
static struct type_layout layout_of(const struct entry *entry)
{
    if (entry->flags & IS_POINTER || entry->type == TYPE_REGISTERED)
        return (struct type_layout){sizeof(void *), sizeof(void *)};
    if (entry->flags & (IS_ARRAY | IS_INDIRECT))
        return (struct type_layout){0};
    if (is_text(entry))
        return entry->length ? (struct type_layout){(uint16_t)entry->length, 1}
                             : (struct type_layout){sizeof(void *), sizeof(void *)};
    return entry->type < TYPE_TEXT ? atomic_load(&type_layouts[entry->type])
                                   : (struct type_layout){0};
}

/* An offset of 0 after the first entry means "where C would put it". */
static void find_message(struct schema *schema, const struct schema_attributes *attributes)
{
    size_t end = 0;
    bool is_end_known = true;
    for (size_t i = 0;
         attributes->entries && (!attributes->entry_count || i < attributes->entry_count) &&
         attributes->entries[i].type;
         i++) {
        const struct entry *entry = &attributes->entries[i];
        struct type_layout layout = layout_of(entry);
        size_t grain = layout.alignment ? layout.alignment : 1;
        if (attributes->packing && attributes->packing < grain)
            grain = attributes->packing;
        size_t offset = entry->offset ? entry->offset : (end + grain - 1) / grain * grain;
        bool is_placed = (entry->offset || is_end_known) && layout.size;
        if ((entry->flags & ROLE) == ROLE_MESSAGE) {
            schema->has_message = is_placed && (is_text(entry) || entry->type == TYPE_REGISTERED);
            schema->offset = offset;
            schema->length = is_text(entry) && !(entry->flags & IS_POINTER) ? entry->length : 0;
            return;
        }
        end = offset + layout.size;
        is_end_known = is_placed;
    }
}

static uint64_t register_schema(nvtxDomainHandle_t domain,
                                const struct schema_attributes *attributes)
{
    uint64_t number = atomic_fetch_add(&schema_count, 1);
    if (!attributes)
        return 0;
    uint64_t id = attributes->fields & HAS_ID ? attributes->id : FIRST_DYNAMIC_ID + number;
    int host_errno = errno;
    struct schema *schema = number < MAX_SCHEMAS ? calloc(1, sizeof *schema) : NULL;
    errno = host_errno;
    if (!schema)
        return id;

    schema->domain = domain;
    schema->id = id;
    if (attributes->fields & HAS_NAME && attributes->name)
        schema->name = string_intern(attributes->name);
    find_message(schema, attributes);
    schema->next = atomic_load(&schemas);
    while (!atomic_compare_exchange_weak(&schemas, &schema->next, schema))
        continue;
    return id;
}

static struct message message_in(const struct schema *schema, const struct payload *payload)
{
    size_t size = schema->length ? schema->length : sizeof(void *);
    if (!schema->has_message || !payload->bytes || size > payload->size ||
        schema->offset > payload->size - size)
        return (struct message){0};
    struct message message = {0};
    if (!schema->length) {
        memcpy(&message.text, payload->bytes + schema->offset, sizeof message.text);
        return message;
    }
    int host_errno = errno;
    message.text = message.converted = strndup(payload->bytes + schema->offset, size);
    errno = host_errno;
    return message;
}

static struct message message_of(nvtxDomainHandle_t domain, const struct payload *payloads,
                                 size_t count)
{
    const char *schema_name = NULL;
    for (size_t i = 0; payloads && i < count; i++) {
        const struct schema *schema = atomic_load(&schemas);
        while (schema && (schema->id != payloads[i].schema || schema->domain != domain))
            schema = schema->next;
        if (!schema)
            continue;
        struct message message = message_in(schema, &payloads[i]);
        if (message.text)
            return message;
        if (!schema_name)
            schema_name = schema->name;
    }
    return (struct message){schema_name};
}

static int push(nvtxDomainHandle_t domain, const struct payload *payloads, size_t count)
{
    return message_push(domain, message_of(domain, payloads, count));
}

static int pop(nvtxDomainHandle_t domain, const struct payload *payloads, size_t count)
{
    (void)payloads, (void)count;
    return range_pop(domain_of(domain));
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const struct payload *payloads, size_t count)
{
    return message_start(domain, message_of(domain, payloads, count));
}

static void end(nvtxDomainHandle_t domain, nvtxRangeId_t id, const struct payload *payloads,
                size_t count)
{
    (void)domain, (void)payloads, (void)count;
    range_end(id);
}

static uint8_t is_domain_enabled(nvtxDomainHandle_t domain)
{
    (void)domain;
    return 1;
}

__attribute__((visibility("default"))) int
InitializeInjectionNvtxExtension(const struct extension *extension);

/* Other extensions keep their empty slots, which NVTX turns into functions that do nothing. */
int InitializeInjectionNvtxExtension(const struct extension *extension)
{
    const intptr_t functions[] = {
        [SLOT_REGISTER_SCHEMA] = (intptr_t)register_schema,
        [SLOT_PUSH] = (intptr_t)push,
        [SLOT_POP] = (intptr_t)pop,
        [SLOT_START] = (intptr_t)start,
        [SLOT_END] = (intptr_t)end,
        [SLOT_IS_DOMAIN_ENABLED] = (intptr_t)is_domain_enabled,
    };
    if (extension->module != PAYLOAD_MODULE || !extension->segment_count)
        return 1;
    session_start(CAUSE_INJECTION);
    if (extension->size >= sizeof *extension)
        keep_type_layouts(extension->types);
    const struct extension_segment *segment = extension->segments;
    for (size_t i = 0; i < sizeof functions / sizeof *functions && i < segment->slot_count; i++)
        if (functions[i])
            segment->slots[i] = functions[i];
    return 1;
}

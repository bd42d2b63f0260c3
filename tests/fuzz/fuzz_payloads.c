/* link: agent_nvtx */
/* The input is an NVTX payload schema, and then a payload. The parser is included, so that its
 * ranges end here and start no trace. */
#include "source/nvtx/payloads.c" // NOLINT(bugprone-suspicious-include)

#include "fuzz.h"

enum {
    MAX_ENTRIES = 8,
    NUMERIC_TYPES = 32
};

const struct domain default_domain;

bool session_start(enum start_cause cause)
{
    (void)cause;
    return true;
}

const char *string_intern(const char *text)
{
    return text;
}

/* A message that is a pointer in the payload is the program's promise, and is not followed. */
int message_push(nvtxDomainHandle_t domain, struct message message)
{
    (void)domain;
    int length = message.converted ? (int)strlen(message.converted) : 0;
    free(message.converted);
    return length;
}

nvtxRangeId_t message_start(nvtxDomainHandle_t domain, struct message message)
{
    return (nvtxRangeId_t)message_push(domain, message);
}

int range_pop(const struct domain *domain)
{
    (void)domain;
    return 0;
}

void range_end(uint64_t id)
{
    (void)id;
}

static uint64_t take_schema(struct input *input)
{
    struct type_layout types[NUMERIC_TYPES] = {{NUMERIC_TYPES, 0}};
    for (size_t i = 1; i < NUMERIC_TYPES; i++)
        types[i].size = types[i].alignment = (uint16_t)(1U << i % 4);
    keep_type_layouts(types);

    struct entry entries[MAX_ENTRIES + 1] = {0};
    struct schema_attributes attributes = {.entries = entries};
    size_t count = take_number(input, 1) % (MAX_ENTRIES + 1);
    attributes.entry_count = take_number(input, 1) % 2 * count;
    attributes.packing = take_number(input, 1);
    for (size_t i = 0; i < count; i++) {
        entries[i].flags = take_number(input, 2);
        entries[i].type = take_number(input, 1);
        entries[i].length = take_number(input, 1);
        entries[i].offset = (uint64_t)(int16_t)take_number(input, 2); /* also near 2^64 */
    }
    return register_schema(NULL, &attributes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct input input = {bytes, size};
    uint64_t schema = take_schema(&input);
    struct payload payload = {schema, input.size, (const char *)input.bytes};
    require((size_t)push(NULL, &payload, 1) <= input.size);
    free(atomic_exchange(&schemas, NULL));
    atomic_store(&schema_count, 0);
    return 0;
}

#include "code/device_launches.h"

#include "common/text.h"

#include <string.h>

/* A kernel's section of attributes. One of them lists the driver's functions that it reaches. */
#define INFO_PREFIX ".nv.info."

enum {
    FORMAT_SIZED = 4, /* in other formats, the two bytes of the size are the value */
    ATTRIBUTE_EXTERNS = 0x0f
};

static unsigned launches_of_symbol(struct cubin_symbol symbol)
{
    if (symbol.section)
        return 0;
    if (strcmp(symbol.name, "cudaGraphLaunch") == 0)
        return LAUNCHES_GRAPHS;
    return strstr(symbol.name, "LaunchDevice") ? LAUNCHES_KERNELS : 0;
}

static unsigned launches_of_kernel(const struct cubin *cubin, struct cursor attributes)
{
    unsigned launches = 0;
    while (attributes.left && !attributes.failed) {
        uint32_t head = cursor_u32(&attributes);
        uint8_t format = (uint8_t)head, attribute = (uint8_t)(head >> 8);
        struct cursor value = cursor_take(&attributes, format == FORMAT_SIZED ? head >> 16 : 0);
        while (attribute == ATTRIBUTE_EXTERNS && value.left && !value.failed)
            launches |= launches_of_symbol(cubin_symbol(cubin, cursor_u32(&value)));
    }
    return launches;
}

void device_launches_find(const struct cubin *cubin,
                          void (*visit)(const char *symbol, unsigned launches))
{
    unsigned any = 0;
    for (uint32_t i = 1; i < cubin->symbol_count && !any; i++)
        any = launches_of_symbol(cubin_symbol(cubin, i));
    for (uint32_t i = 1; any && i < cubin->section_count; i++) {
        struct cubin_section section = cubin_section(cubin, i);
        if (!starts_with(section.name, INFO_PREFIX))
            continue;
        unsigned launches = launches_of_kernel(cubin, section.data);
        if (launches)
            visit(section.name + strlen(INFO_PREFIX), launches);
    }
}

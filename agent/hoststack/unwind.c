#include "hoststack/unwind.h"

#include "hoststack/python_frames.h"
#include "queue/queue.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MAX_FRAMES = 128,
};

static void write_frame(FILE *frames, uint64_t address, const char *path)
{
    fwrite(&address, sizeof address, 1, frames);
    fprintf(frames, "%s%c%c", path, 0, 0);
}

struct native_stack {
    void *addresses[MAX_FRAMES];
    const char *objects[MAX_FRAMES]; /* they stay loaded, being on this thread's stack */
    uint64_t biases[MAX_FRAMES];
    int count;
};

static int claim_frames(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct native_stack *stack = context;
    for (int s = 0; s < object->dlpi_phnum; s++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[s];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        for (int i = 0; i < stack->count; i++) {
            if ((uintptr_t)stack->addresses[i] - start < segment->p_memsz) {
                stack->objects[i] = *object->dlpi_name ? object->dlpi_name : MAIN_PROGRAM_PATH;
                stack->biases[i] = object->dlpi_addr;
            }
        }
    }
    return 0;
}

static void write_native_frames(FILE *frames)
{
    struct native_stack stack = {.addresses = {(void *)(uintptr_t)claim_frames}};
    stack.count = 1 + backtrace(stack.addresses + 1, MAX_FRAMES - 1);
    dl_iterate_phdr(claim_frames, &stack);

    int first = stack.count;
    while (first > 1 && stack.objects[first - 1] != stack.objects[0])
        first--;
    /* A return address follows its call and may be on the next line, so 1 is subtracted. */
    for (int i = first; i < stack.count; i++)
        if (stack.objects[i])
            write_frame(frames, (uintptr_t)stack.addresses[i] - stack.biases[i] - 1,
                        stack.objects[i]);
}

uint64_t unwind_hash(void)
{
    int host_errno = errno;
    void *addresses[MAX_FRAMES];
    int count = backtrace(addresses, MAX_FRAMES);
    errno = host_errno;
    return XXH3_64bits(addresses, (size_t)count * sizeof *addresses);
}

bool unwind_and_push(uint16_t site)
{
    int host_errno = errno;
    struct event event = {EVENT_STACK, .span = {SPAN_TRACER, clock_now_ns(), site}};
    char *bytes = NULL;
    size_t size = 0;
    FILE *frames = open_memstream(&bytes, &size);
    if (frames && !python_frames_write(frames))
        write_native_frames(frames);
    bool is_whole = frames && !ferror(frames);
    bool is_queued = false;
    if (frames && fclose(frames) == 0 && is_whole && bytes)
        is_queued = queue_push_parts(&event, &(struct tail_part){bytes, size}, 1);
    else
        queue_lose(EVENT_STACK);
    free(bytes);
    errno = host_errno;
    return is_queued;
}

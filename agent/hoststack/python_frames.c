#include "hoststack/python_frames.h"

#include "queue/queue.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_FRAMES = 100, /* as in a dumped traceback */
    MAX_TRACEBACK_BYTES = 128 << 10,
    FIRST_SHIM_OWNER = 3, /* such frames stand for calls from C, and have no source */
    POINTER_TAG_BITS = 3,
};

/* From 3.13 on, _PyRuntime opens with a table of offsets for debuggers. These are the places in it,
 * in words, of those that are needed. A minor version never changes them. */
static const struct layout {
    uint64_t version;
    size_t current_frame, previous, code, owner, file, name;
} layouts[] = {
    {0x030d, 23, 29, 30, 33, 35, 36},
    {0x030e, 26, 32, 33, 36, 40, 41},
};

#define OFFSETS_COOKIE "xdebugpy"
enum {
    OFFSETS_VERSION = 1,
    OFFSETS_FREE_THREADED = 2
};

/* None of these allocates or counts references. */
struct python {
    void *(*thread_state)(void);
    void (*dump_traceback)(int descriptor, void *thread_state); /* up to 3.12 */
    int (*frame_line)(const void *frame);
    ssize_t (*text_length)(const void *text);
    uint32_t (*text_character)(const void *text, ssize_t index);
    const uint64_t *offsets;
    const struct layout *layout;
    bool was_sought;
};

static const struct layout *find_layout(const uint64_t *offsets)
{
    if (!offsets || memcmp(offsets, OFFSETS_COOKIE, sizeof *offsets) != 0 ||
        offsets[OFFSETS_FREE_THREADED])
        return NULL;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].version == offsets[OFFSETS_VERSION] >> 16)
            return &layouts[i];
    return NULL;
}

/* Each thread does its own look-up. With a shared one, a thread that holds the loader's lock could
 * wait for another that needs it. */
static const struct python *find_python(void)
{
    static _Thread_local struct python python;
    if (python.was_sought)
        return &python;
    python.was_sought = true;
    *(void **)&python.thread_state = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    *(void **)&python.dump_traceback = dlsym(RTLD_DEFAULT, "_Py_DumpTraceback");
    *(void **)&python.frame_line = dlsym(RTLD_DEFAULT, "PyUnstable_InterpreterFrame_GetLine");
    *(void **)&python.text_length = dlsym(RTLD_DEFAULT, "PyUnicode_GetLength");
    *(void **)&python.text_character = dlsym(RTLD_DEFAULT, "PyUnicode_ReadChar");
    python.offsets = dlsym(RTLD_DEFAULT, "_PyRuntime");
    dlerror();
    if (python.frame_line && python.text_length && python.text_character)
        python.layout = find_layout(python.offsets);
    if (python.thread_state && !python.dump_traceback && !python.layout)
        queue_push_diagnostic(DIAGNOSTIC_STACKS_PARTIAL, 1,
                              "this Python is free-threaded or newer than 3.14");
    return &python;
}

/* Takes a line such as:  File "model.py", line 7 in forward */
static bool write_traceback_line(FILE *frames, char *line)
{
    static const char before_file[] = "  File \"", before_line[] = "\", line ";
    static const char before_name[] = " in ";

    char *end = strstr(line, before_line);
    if (!end || strncmp(line, before_file, strlen(before_file)) != 0)
        return false;
    *end = '\0';
    uint64_t number = strtoull(end + strlen(before_line), &end, 10);
    const char *name = strstr(end, before_name);
    if (!name || !name[strlen(before_name)])
        return false;
    fwrite(&number, sizeof number, 1, frames);
    fprintf(frames, "%s%c%s%c", line + strlen(before_file), 0, name + strlen(before_name), 0);
    return true;
}

/* This is what faulthandler does in a signal handler. */
static bool write_traceback(FILE *frames, const struct python *python, void *state)
{
    int descriptor = memfd_create("graphagent-stack", MFD_CLOEXEC);
    if (descriptor < 0)
        return false;
    python->dump_traceback(descriptor, state);
    char *text = malloc(MAX_TRACEBACK_BYTES);
    ssize_t size = text ? pread(descriptor, text, MAX_TRACEBACK_BYTES - 1, 0) : -1;
    close(descriptor);

    bool has_frames = false;
    if (size > 0) {
        text[size] = '\0';
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            has_frames |= write_traceback_line(frames, line);
    }
    free(text);
    return has_frames;
}

static const void *member_of(const struct python *python, const void *object, size_t place)
{
    uintptr_t pointer;
    memcpy(&pointer, (const char *)object + python->offsets[place], sizeof pointer);
    return (const void *)(pointer & ~(uintptr_t)POINTER_TAG_BITS);
}

/* Spells what is not printable ASCII as a dumped traceback does. */
static void write_text(FILE *frames, const struct python *python, const void *text)
{
    ssize_t length = python->text_length(text);
    for (ssize_t i = 0; i < length; i++) {
        uint32_t character = python->text_character(text, i);
        if (character >= ' ' && character <= '~')
            fputc((int)character, frames);
        else if (character <= UINT8_MAX)
            fprintf(frames, "\\x%02x", character);
        else
            fprintf(frames, character <= UINT16_MAX ? "\\u%04x" : "\\U%08x", character);
    }
    if (length <= 0)
        fputc('?', frames);
    fputc(0, frames);
}

static bool walk_frames(FILE *frames, const struct python *python, const void *state)
{
    const struct layout *layout = python->layout;
    size_t count = 0;
    for (const char *frame = member_of(python, state, layout->current_frame);
         frame && count < MAX_FRAMES; frame = member_of(python, frame, layout->previous)) {
        if (frame[python->offsets[layout->owner]] >= FIRST_SHIM_OWNER)
            continue;
        const void *code = member_of(python, frame, layout->code);
        int line = python->frame_line(frame);
        if (line <= 0) /* the interpreter's own, such as the one around an __init__ */
            continue;
        fwrite(&(uint64_t){(uint64_t)line}, sizeof(uint64_t), 1, frames);
        write_text(frames, python, member_of(python, code, layout->file));
        write_text(frames, python, member_of(python, code, layout->name));
        count++;
    }
    return count;
}

bool python_frames_write(FILE *frames)
{
    const struct python *python = find_python();
    void *state = python->thread_state ? python->thread_state() : NULL;
    if (state && python->layout)
        return walk_frames(frames, python, state);
    return state && python->dump_traceback && write_traceback(frames, python, state);
}

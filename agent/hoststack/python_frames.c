#include "hoststack/python_frames.h"

#include "common/text.h"
#include "hoststack/python_sampler.h"
#include "queue/queue.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MAX_TRACEBACK_BYTES = 128 << 10,
    FIRST_SHIM_OWNER = 3, /* such frames stand for calls from C, and have no source */
};

/* None of these allocates or counts references. */
struct python {
    void *(*thread_state)(void);
    void (*dump_traceback)(int descriptor, void *thread_state); /* up to 3.12 */
    int (*frame_line)(const void *frame);
    ssize_t (*text_length)(const void *text);
    uint32_t (*text_character)(const void *text, ssize_t index);
    struct python_layout layout;
    bool can_walk; /* from 3.13 on */
    bool was_sought;
};

/* Each thread does its own look-up. With a shared one, a thread that holds the loader's lock could
 * wait for another that needs it. */
static const struct python *find_python(void)
{
    static _Thread_local struct python python;
    if (python.was_sought)
        return &python;
    python.was_sought = true;
    int host_errno = errno;
    *(void **)&python.thread_state = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    *(void **)&python.dump_traceback = dlsym(RTLD_DEFAULT, "_Py_DumpTraceback");
    *(void **)&python.frame_line = dlsym(RTLD_DEFAULT, "PyUnstable_InterpreterFrame_GetLine");
    *(void **)&python.text_length = dlsym(RTLD_DEFAULT, "PyUnicode_GetLength");
    *(void **)&python.text_character = dlsym(RTLD_DEFAULT, "PyUnicode_ReadChar");
    python.layout = python_layout_find();
    dlerror();
    errno = host_errno;
    python.can_walk = python.layout.version >= PYTHON_3_13 && python.frame_line &&
                      python.text_length && python.text_character;
    if (python.thread_state && !python.dump_traceback && !python.can_walk)
        queue_push_diagnostic(DIAGNOSTIC_STACKS_PARTIAL, 1,
                              "this Python is free-threaded, or not 3.11 to 3.14");
    return &python;
}

/* Takes a line such as:  File "model.py", line 7 in forward */
static bool write_traceback_line(FILE *frames, char *line)
{
    static const char before_file[] = "  File \"", before_line[] = "\", line ";
    static const char before_name[] = " in ";

    char *end = strstr(line, before_line);
    if (!end || !starts_with(line, before_file))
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

static const void *pointer_at(const void *object, size_t offset)
{
    const void *pointer;
    memcpy(&pointer, (const char *)object + offset, sizeof pointer);
    return pointer;
}

static const char *current_frame(const struct python_layout *layout, const void *state)
{
    const void *holder = layout->state.c_frame ? pointer_at(state, layout->state.c_frame) : state;
    return holder ? pointer_at(holder, layout->state.current_frame) : NULL;
}

static void write_text(FILE *frames, const struct python *python, const void *text)
{
    ssize_t length = python->text_length(text);
    char spelling[PYTHON_SPELLING_SIZE];
    for (ssize_t i = 0; i < length; i++)
        fputs(python_spell(python->text_character(text, i), spelling), frames);
    if (length <= 0)
        fputc('?', frames);
    fputc(0, frames);
}

static bool walk_frames(FILE *frames, const struct python *python, const void *state)
{
    const struct python_layout *layout = &python->layout;
    size_t count = 0;
    for (const char *frame = current_frame(layout, state); frame && count < PYTHON_MAX_FRAMES;
         frame = pointer_at(frame, layout->frame.previous)) {
        if (frame[layout->frame.owner] >= FIRST_SHIM_OWNER)
            continue;
        const void *code = (const void *)((uintptr_t)pointer_at(frame, layout->frame.code) &
                                          ~(uintptr_t)PYTHON_POINTER_TAGS);
        int line = python->frame_line(frame);
        if (line <= 0) /* the interpreter's own, such as the one around an __init__ */
            continue;
        fwrite(&(uint64_t){(uint64_t)line}, sizeof(uint64_t), 1, frames);
        write_text(frames, python, pointer_at(code, layout->code.file));
        write_text(frames, python, pointer_at(code, layout->code.name));
        count++;
    }
    return count;
}

/* NULL if the thread has never run Python. */
static void *thread_state(const struct python *python)
{
    return python->thread_state ? python->thread_state() : NULL;
}

bool python_frames_write(FILE *frames)
{
    const struct python *python = find_python();
    void *state = thread_state(python);
    if (state && python->can_walk)
        return walk_frames(frames, python, state);
    return state && python->dump_traceback && write_traceback(frames, python, state);
}

bool python_frames_hash(uint64_t *hash)
{
    const struct python *python = find_python();
    const struct python_layout *layout = &python->layout;
    const void *state = thread_state(python);
    *hash = 0;
    if (!state || !layout->version)
        return state;

    const void *positions[PYTHON_MAX_FRAMES];
    size_t count = 0;
    for (const void *frame = current_frame(layout, state); frame && count < PYTHON_MAX_FRAMES;
         frame = pointer_at(frame, layout->frame.previous))
        positions[count++] = pointer_at(frame, layout->frame.instruction);
    if (count)
        *hash = XXH3_64bits(positions, count * sizeof *positions);
    return count;
}

void python_frames_note_launch(void)
{
    const struct python *python = find_python();
    const void *state = python->layout.version ? thread_state(python) : NULL;
    python_sampler_note_launch(&python->layout,
                               state && current_frame(&python->layout, state) ? state : NULL);
}

/* Where CPython keeps a thread's frames and their source, for code that cannot take the GIL. */
#ifndef AGENT_HOSTSTACK_PYTHON_LAYOUT_H
#define AGENT_HOSTSTACK_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PYTHON_3_11 = 0x030b,
    PYTHON_3_12,
    PYTHON_3_13,
    PYTHON_3_14,

    PYTHON_MAX_FRAMES = 100,  /* as in a dumped traceback */
    PYTHON_POINTER_TAGS = 3,  /* the low bits of a frame's pointer to its code */
    PYTHON_SPELLING_SIZE = 11 /* of one character, with the terminator */
};

/* Offsets in bytes. A minor version never changes them. */
struct python_layout {
    uint64_t version; /* 0 if the layout is unknown */
    struct {
        size_t c_frame; /* 0 if the state itself has current_frame */
        size_t current_frame;
    } state;
    struct {
        size_t previous, code, instruction;
        size_t owner; /* from 3.13 on */
    } frame;
    struct {
        size_t file, name, line_table, first_line, instructions;
    } code;
    const void *code_type, *text_type, *bytes_type;
};

/* Of the Python in this process. It takes the loader's lock. */
struct python_layout python_layout_find(void);

/* Spells what is not printable ASCII as a dumped traceback does. Returns `spelling`. */
const char *python_spell(uint32_t character, char spelling[PYTHON_SPELLING_SIZE]);

#endif

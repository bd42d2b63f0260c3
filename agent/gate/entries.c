/* The entry points. They pass on any arguments without knowing their types, and dlsym() must see
 * its caller's return address, so they cannot be C. */
#include "gate/calls.h"

#define QUOTED(text) #text
#define NUMBER(macro) QUOTED(macro)

/* clang-format off */

/* Each puts its index into %r11d, which holds no argument. */
#define ENTRY                                  \
    "    endbr64\n"                            \
    "    mov $.Lindex, %r11d\n"                \
    "    jmp forward\n"                        \
    "    .balign " NUMBER(ENTRY_BYTES) "\n"    \
    "    .set .Lindex, .Lindex + 1\n"

#define X(name) ".globl " #name "\n.type " #name ", @function\n" #name ":\n" ENTRY

__asm__(
    ".pushsection .text\n"
    ".set .Lindex, 0\n"
    ".balign " NUMBER(ENTRY_BYTES) "\n"
    ".globl first_entry\n"
    ".hidden first_entry\n"
    "first_entry:\n"
    "    .cfi_startproc\n"
#include "driver_names.inc"
    ".rept " NUMBER(LOOKED_UP_ENTRY_COUNT) "\n" ENTRY ".endr\n"
    "forward:\n"
    "    movd %r11d, %xmm2\n"
    "    jmp calls_forward\n"
    "    .cfi_endproc\n"

    ".globl dlsym\n"
    ".type dlsym, @function\n"
    "dlsym:\n"
    "    .cfi_startproc\n"
    "    endbr64\n"
    "    sub $24, %rsp\n"
    "    .cfi_def_cfa_offset 32\n"
    "    mov %rdi, (%rsp)\n"
    "    mov %rsi, 8(%rsp)\n"
    "    mov 24(%rsp), %rdx\n"
    "    call calls_look_up\n"
    "    mov (%rsp), %rdi\n"
    "    mov 8(%rsp), %rsi\n"
    "    add $24, %rsp\n"
    "    .cfi_def_cfa_offset 8\n"
    "    test %rax, %rax\n"
    "    jz 1f\n"
    "    ret\n"
    "1:  jmp *calls_real_dlsym(%rip)\n"
    "    .cfi_endproc\n"
    ".size dlsym, . - dlsym\n"
    ".popsection\n");

/* clang-format on */

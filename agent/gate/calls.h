/* The driver's functions behind the entry points, and what their calls mean to the gate. */
#ifndef AGENT_GATE_CALLS_H
#define AGENT_GATE_CALLS_H

#include <cuda.h>
#include <emmintrin.h>
#include <stdint.h>

/* An entry point stands for an exported name, or for one address that a look-up has given. */
#define LOOKED_UP_ENTRY_COUNT 2048
#define ENTRY_BYTES 16

extern const char first_entry[];

/* The driver's functions have at most 9 words of arguments on the stack. */
struct stack_arguments {
    uint64_t words[12];
};

/* In the System V ABI, these lie wherever an argument of any of the driver's functions does. */
#define DRIVER_PARAMETERS                                                                          \
    uint64_t rdi, uint64_t rsi, uint64_t rdx, uint64_t rcx, uint64_t r8, uint64_t r9, double xmm0, \
        double xmm1, struct stack_arguments stack
#define DRIVER_ARGUMENTS rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, stack

/* Each entry point jumps here with its index, which takes the next free register. */
uint64_t calls_forward(DRIVER_PARAMETERS, __m128i entry);

/* What dlsym() gives for a driver's function; NULL to leave the look-up to calls_real_dlsym. */
void *calls_look_up(void *library, const char *name, const void *caller);
extern void *(*_Atomic calls_real_dlsym)(void *library, const char *name);

#endif

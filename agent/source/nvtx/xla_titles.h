/* The title of a range around an XLA kernel holds only the op path that all of the kernel's
 * operators share, which is often none. The string that XLA registers next is the kernel's HLO
 * instruction, and that has the path of its main operator:
 *
 *     Thunk:#name=jit(f),hlo_op=fusion.3#
 *     fusion.3 = f32[8] fusion(x), metadata={op_name="jit(f)/layer_1/attn/dot_general"}
 *
 * Two programs may have equal titles, so each registration of a title has its own copy. */
#ifndef AGENT_SOURCE_NVTX_XLA_TITLES_H
#define AGENT_SOURCE_NVTX_XLA_TITLES_H

/* Interns any string but a title, and completes this thread's previous title from it. The result
 * has the same text and is never freed; NULL if out of memory. */
const char *xla_string_register(const char *text);

/* The name of a range whose title is `registered`, a result of xla_string_register() or NULL. */
const char *xla_title_of(const char *registered);

#endif

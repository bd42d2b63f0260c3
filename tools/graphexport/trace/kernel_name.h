/* Short names for kernels whose demangled names run to pages. */
#ifndef GRAPHEXPORT_TRACE_KERNEL_NAME_H
#define GRAPHEXPORT_TRACE_KERNEL_NAME_H

struct short_name {
    char text[128];
};

/* Drops the return type, namespaces, parameters and long template arguments. A kernel that only
 * launches a functor is named after it: "elementwise<add>". Constants get their names:
 * "mul_mat_vec_q<q4_K>". The result still needs escaping. */
struct short_name kernel_short_name(const char *name);

/* What is left of `name` without its return type and namespaces. */
const char *kernel_own_name(const char *name);

#endif

/* What the words in kernels' names mean, as far as short names need it. */
#ifndef GRAPHEXPORT_TRACE_KERNEL_WORDS_H
#define GRAPHEXPORT_TRACE_KERNEL_WORDS_H

#include "common/naming/pattern.h"

bool kernel_word_matches(struct span word, const char *glob);

bool kernel_word_is_dtype(struct span word);

/* Whether a word among a launcher's template arguments can never be the functor. */
bool kernel_word_is_plumbing(struct span word);

/* For a kernel that says little until its functor is known, what to call it; "" if the functor says
 * it all. NULL for any other. `path` has the namespaces, and `function` is its last part. */
const char *kernel_launcher_label(struct span path, struct span function);

/* A functor's name without what all functors have: "add" for CUDAFunctor_add. */
struct span kernel_functor_trim(struct span word);

/* The name of an enum's value, as in (ggml_type)12; NULL if it is unknown. */
const char *kernel_enum_value(struct span type, struct span digits);

#endif

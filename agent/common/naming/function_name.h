/* The parts of a demangled name, as the demangler or NVIDIA's tools spell it. */
#ifndef AGENT_COMMON_NAMING_FUNCTION_NAME_H
#define AGENT_COMMON_NAMING_FUNCTION_NAME_H

#include "common/naming/pattern.h"

/* Of "void ops::norm<float, 4>(float*)": "ops::norm" and "<float, 4>". The second may be empty. A
 * name with no brackets is all path. */
struct function_name {
    struct span path, arguments;
};

struct function_name function_name_split(struct span name);

/* The length of the brackets that open `text`, with all they hold; all of it if they never close.
 * Inside parentheses, "<" and ">" may be operators, and do not count. */
size_t brackets_length(struct span text);

#endif

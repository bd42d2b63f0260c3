#include "common/operators/signature.h"

#include "common/text.h"

#include <string.h>

#define MAX_INTEGER (INT64_MAX / 10 - 1)

/* Each function moves `*text` past what it has read, and returns false if that was malformed. */

static bool skip(const char **text, const char *wanted)
{
    size_t length = strlen(wanted);
    bool is_there = strncmp(*text, wanted, length) == 0;
    *text += is_there ? length : 0;
    return is_there;
}

/* Saturates, as slices end at INT64_MAX. */
static bool read_integer(const char **text, int64_t *value)
{
    bool is_negative = **text == '-';
    if (!is_digit((*text)[is_negative]))
        return false;
    *value = 0;
    for (*text += is_negative; is_digit(**text); ++*text)
        *value = *value > MAX_INTEGER ? INT64_MAX : 10 * *value + (**text - '0');
    *value = is_negative ? -*value : *value;
    return true;
}

/* After the opening bracket. More than MAX_RANK sizes are unknown. */
static bool read_sizes(const char **text, struct sizes *sizes, unsigned *broadcast_axes)
{
    sizes->count = -1;
    if (skip(text, "?]"))
        return true;
    int count = 0;
    for (; !skip(text, "]"); count += count <= MAX_RANK) {
        if ((count > 0 && !skip(text, ",")) ||
            !read_integer(text, &sizes->values[count < MAX_RANK ? count : 0]))
            return false;
        *broadcast_axes |= (unsigned)skip(text, "*") << count;
    }
    sizes->count = count <= MAX_RANK ? count : -1;
    return true;
}

static size_t word_length(const char *text)
{
    return strcspn(text, "[]{},)");
}

static bool read_tensor(const char **text, struct signature *signature)
{
    struct tensor tensor = {.is_repeated = skip(text, "&")};
    size_t length = word_length(*text);
    tensor.dtype = dtype_find(*text, length);
    *text += length;
    if (!skip(text, "[") || !read_sizes(text, &tensor.sizes, &tensor.broadcast_axes))
        return false;
    for (int i = 0; i < tensor.sizes.count; i++)
        if (tensor.sizes.values[i] < 0)
            tensor.sizes.count = -1;
    if (signature->tensor_count == MAX_TENSORS)
        signature->is_cut = true;
    else
        signature->tensors[signature->tensor_count++] = tensor;
    return true;
}

static bool read_tensor_list(const char **text, struct signature *signature)
{
    for (bool is_first = true; !skip(text, "}"); is_first = false) {
        if (!is_first && !skip(text, ","))
            return false;
        if (skip(text, "..."))
            signature->is_cut = true;
        else if (word_length(*text) > 0 && !read_tensor(text, signature))
            return false;
    }
    return true;
}

static bool read_argument(const char **text, struct signature *signature, struct argument *argument)
{
    *argument = (struct argument){.kind = ARGUMENT_OTHER, .first_tensor = signature->tensor_count};
    size_t length = word_length(*text);
    if (skip(text, "bytes=")) {
        signature->has_given_bytes = true;
        if (!read_integer(text, &signature->given_bytes))
            signature->given_bytes = -1;
    } else if (skip(text, "{")) {
        argument->kind = ARGUMENT_TENSORS;
        return read_tensor_list(text, signature);
    } else if (skip(text, "[")) {
        argument->kind = ARGUMENT_INTEGERS;
        return read_sizes(text, &argument->integers, &(unsigned){0});
    } else if ((*text)[length] == '[') {
        argument->kind = ARGUMENT_TENSOR;
        return read_tensor(text, signature);
    } else if (read_integer(text, argument->integers.values)) {
        argument->kind = ARGUMENT_INTEGER;
        argument->integers.count = 1;
        argument->dtype = dtype_of_scalar_type(*argument->integers.values);
    } else if ((argument->dtype = dtype_find(*text, length))) {
        argument->kind = ARGUMENT_DTYPE;
        *text += length;
    }
    return true;
}

static bool read_arguments(const char *text, struct signature *signature)
{
    if (!skip(&text, "("))
        return false;
    do {
        struct argument argument;
        if (!read_argument(&text, signature, &argument))
            return false;
        if (signature->argument_count == MAX_ARGUMENTS)
            signature->is_cut = true;
        else
            signature->arguments[signature->argument_count++] = argument;
    } while (skip(&text, ","));
    return strcmp(text, ")") == 0;
}

void signature_parse(const char *text, struct signature *signature)
{
    signature->name = text;
    signature->name_length = strcspn(text, "(");
    signature->is_cut = signature->has_given_bytes = false;
    signature->argument_count = signature->tensor_count = 0;
    signature->has_arguments = read_arguments(text + signature->name_length, signature);
    if (signature->has_arguments)
        return;
    signature->has_given_bytes = false;
    signature->argument_count = signature->tensor_count = 0;
}

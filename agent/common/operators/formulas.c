#include "common/operators/formulas.h"

#include "common/text.h"

#include <string.h>

bool signature_is_one_of(const struct signature *signature, const char *names)
{
    static const char prefix[] = "aten::";
    if (signature->name_length <= strlen(prefix) || !starts_with(signature->name, prefix))
        return false;
    const char *name = signature->name + strlen(prefix);
    size_t length = signature->name_length - strlen(prefix);
    length -= name[length - 1] == '_';
    for (size_t listed; (listed = strcspn(names, " ")); names += listed + (names[listed] == ' '))
        if (listed == length && memcmp(names, name, length) == 0)
            return true;
    return false;
}

const struct argument *argument_at(const struct signature *signature, int place)
{
    static const struct argument none = {.kind = ARGUMENT_OTHER};
    return place > 0 && place <= signature->argument_count ? &signature->arguments[place - 1]
                                                           : &none;
}

const struct tensor *tensor_at(const struct signature *signature, int place)
{
    const struct argument *argument = argument_at(signature, place);
    return argument->kind == ARGUMENT_TENSOR ? &signature->tensors[argument->first_tensor] : NULL;
}

double integer_at(const struct signature *signature, int place)
{
    const struct argument *argument = argument_at(signature, place);
    return argument->kind == ARGUMENT_INTEGER ? (double)*argument->integers.values : NAN;
}

double element_count(const struct tensor *tensor)
{
    double count = 1;
    for (int axis = 0; axis < tensor->sizes.count; axis++)
        count *= size_of(tensor, axis);
    return count;
}

double bytes_to_read(const struct tensor *tensor)
{
    if (!tensor || tensor->is_repeated)
        return 0;
    double bytes = dtype_bytes(tensor->dtype);
    for (int axis = 0; axis < tensor->sizes.count; axis++)
        if (!(tensor->broadcast_axes >> axis & 1) || size_of(tensor, axis) == 0)
            bytes *= size_of(tensor, axis);
    return bytes;
}

void multiply_adds_set(struct operator_figures *figures, double count, const struct dtype *dtype)
{
    figures->flops = count * (dtype && dtype->class == DTYPE_COMPLEX ? 8 : 2);
    figures->compute_dtype = isnan(count) ? NULL : dtype;
}

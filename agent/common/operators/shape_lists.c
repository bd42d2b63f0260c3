#include "common/operators/shape_lists.h"

#include "common/text.h"

#include <string.h>

/* Some text, which is not terminated. */
struct item {
    const char *text;
    size_t length;
};

/* A place in a list; NULL at its end. */
static const char *list_open(const char *text)
{
    if (!text || *text != '[')
        return NULL;
    text += 1 + strspn(text + 1, " ");
    return *text == ']' ? NULL : text;
}

/* Empty at the list's end. */
static struct item list_next(const char **place)
{
    struct item item = {*place ? *place : "", 0};
    for (size_t depth = 0; item.text[item.length]; item.length++) {
        char character = item.text[item.length];
        if (depth == 0 && (character == ',' || character == ']'))
            break;
        if (strchr("[{(", character))
            depth++;
        else if (depth > 0 && strchr("]})", character))
            depth--;
    }
    const char *end = item.text + item.length;
    *place = *end == ',' ? end + 1 + strspn(end + 1, " ") : NULL;
    return item;
}

static bool item_is(struct item item, const char *text)
{
    return item.length == strlen(text) && memcmp(item.text, text, item.length) == 0;
}

/* Kineto writes a whole floating-point value as "1.". Any other value is left out. */
static bool integer_write(struct text_writer *writer, struct item value)
{
    if (item_is(value, "True") || item_is(value, "False")) {
        text_append_integer(writer, *value.text == 'T');
        return true;
    }
    size_t sign = *value.text == '-', length = sign + strspn(value.text + sign, "0123456789");
    struct item rest = {value.text + length, value.length - length};
    bool is_whole = length > sign && (rest.length == 0 || item_is(rest, "."));
    if (is_whole)
        text_append_part(writer, value.text, length);
    return is_whole;
}

/* As "[?]" unless they are all integers. */
static void integers_write(struct text_writer *writer, struct item list, struct item strides)
{
    struct text_writer start = *writer;
    text_append_char(writer, '[');
    for (const char *place = list_open(list.text), *stride = list_open(strides.text); place;) {
        struct item size = list_next(&place);
        if (!integer_write(writer, size)) {
            *writer = start;
            text_append(writer, "[?");
            break;
        }
        if (item_is(list_next(&stride), "0"))
            text_append_char(writer, '*');
        if (place)
            text_append_char(writer, ',');
    }
    text_append_char(writer, ']');
}

static void tensor_write(struct text_writer *writer, const struct dtype *dtype, struct item sizes,
                         struct item strides)
{
    text_append(writer, dtype ? dtype->name : "?");
    integers_write(writer, sizes, strides);
}

static void tensor_list_write(struct text_writer *writer, struct item sizes, struct item strides)
{
    text_append_char(writer, '{');
    const char *place = list_open(sizes.text), *stride = list_open(strides.text);
    for (int count = 0; place && count < MAX_LISTED_TENSORS; count++) {
        struct item tensor = list_next(&place), tensor_strides = list_next(&stride);
        if (list_open(tensor.text))
            tensor_write(writer, NULL, tensor, tensor_strides);
        if (place)
            text_append_char(writer, ',');
    }
    text_append(writer, place ? "...}" : "}");
}

bool signature_names_operator(const char *name)
{
    const char *colons = name + strcspn(name, " ,.:");
    return starts_with(colons, "::") && !strstr(name, "autograd::");
}

void signature_write_lists(struct text_writer *writer, struct shape_lists lists)
{
    struct shape_lists places = {list_open(lists.sizes), list_open(lists.strides),
                                 list_open(lists.types), list_open(lists.values)};
    if (!places.sizes)
        return;
    text_append_char(writer, '(');
    while (places.sizes && !writer->is_full) {
        struct item sizes = list_next(&places.sizes), strides = list_next(&places.strides);
        struct item type = list_next(&places.types), value = list_next(&places.values);
        const struct dtype *dtype = dtype_find(type.text, type.length);
        const char *first_size = list_open(sizes.text);
        if (first_size && *first_size == '[')
            tensor_list_write(writer, sizes, strides);
        else if (first_size || (dtype && *sizes.text == '['))
            tensor_write(writer, dtype, sizes, strides);
        else if (*value.text == '[')
            integers_write(writer, value, (struct item){"", 0});
        else
            integer_write(writer, value);
        text_append_char(writer, places.sizes ? ',' : ')');
    }
}

/* {'Module': 'model.norm', 'Inputs': [[1, 2048]]}, with either kind of quotes */
static bool module_write(struct text_writer *writer, const char *name)
{
    if (!name[1] || !starts_with(name + 2, "Module"))
        return false;
    bool is_json = name[1] == '"';
    const char *module = text_after(name, is_json ? "\": \"" : "': '");
    const char *sizes = text_after(name, is_json ? "\"Inputs\": " : "'Inputs': ");
    if (!module || !list_open(sizes))
        return false;
    text_append_part(writer, module, strcspn(module, "'\"("));
    signature_write_lists(writer, (struct shape_lists){.sizes = sizes});
    return true;
}

/* aten::mm, seq = 697, op_id = 2229, sizes = [[8, 64], [64, 32]] */
static bool emitted_write(struct text_writer *writer, const char *name)
{
    const char *rest = name + strcspn(name, ",(");
    if (*rest != ',' || !(strstr(rest, ", op_id = ") || strstr(rest, ", sizes = ")))
        return false;
    const char *sizes = text_after(rest, ", sizes = ");
    if (!signature_names_operator(name))
        return false;
    text_append_part(writer, name, (size_t)(rest - name));
    signature_write_lists(writer, (struct shape_lists){.sizes = sizes});
    return true;
}

bool signature_write_range(struct text_writer *writer, const char *name)
{
    return *name == '{' ? module_write(writer, name) : emitted_write(writer, name);
}

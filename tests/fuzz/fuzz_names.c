/* link: graphexport_trace */
/* The input is a kernel's name, which is shortened, and written in each syntax. */
#include "base/escape.h"
#include "base/json.h"
#include "fuzz.h"
#include "trace/kernel_name.h"

/* The caller frees it. */
static char *written(const char *name, enum text_syntax syntax, size_t max_columns)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    require(out != NULL);
    fputc('"', out);
    require(text_write_clipped(out, name, syntax, max_columns) <= max_columns);
    fputc('"', out);
    fclose(out);
    return text;
}

static void require_plain_text(const char *text)
{
    char *valid = text_valid_utf8(text);
    require(strcmp(valid, text) == 0);
    free(valid);
    for (; *text; text++)
        require((unsigned char)*text >= ' ');
}

static void require_one_string(const char *text, enum text_syntax syntax)
{
    bool has_escapes = syntax != TEXT_DOT_HTML;
    for (text++; *text != '"'; text++) {
        require(*text && (*text != '<' || syntax == TEXT_DOT || syntax == TEXT_DOT_TOOLTIP));
        text += has_escapes && *text == '\\';
    }
    require(text[1] == '\0');
}

static void require_json_round_trip(const char *name)
{
    char *text = written(name, TEXT_JSON, SIZE_MAX);
    char *valid = text_valid_utf8(name);
    json_t *string = json_loads(text, JSON_DECODE_ANY, NULL);
    require(string && strcmp(json_string_value(string), valid) == 0);
    json_decref(string);
    free(valid);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *name = rest_as_text((struct input){bytes, size});
    struct short_name short_name = kernel_short_name(name);
    require(strnlen(short_name.text, sizeof short_name.text) < sizeof short_name.text);

    for (enum text_syntax syntax = TEXT_TERMINAL; syntax <= TEXT_JSON; syntax++) {
        char *text = written(name, syntax, 1 + size % 200);
        require_plain_text(text);
        if (syntax != TEXT_TERMINAL)
            require_one_string(text, syntax);
        free(text);
    }
    require_json_round_trip(name);
    free(name);
    return 0;
}

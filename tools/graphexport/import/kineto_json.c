#include "import/kineto_json.h"

#include "base/memory.h"
#include "common/utf8.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* The lists and objects that we look into. */
enum place {
    PLACE_NONE,
    PLACE_OUTSIDE,
    PLACE_FILE,
    PLACE_JOB,
    PLACE_DEVICES,
    PLACE_DEVICE,
    PLACE_EVENTS,
    PLACE_EVENT,
    PLACE_ARGS,
    PLACE_DIMENSIONS,
    PLACE_LIST, /* which becomes text, with the lists in it */
    PLACE_COUNT
};

/* A member of an object. It holds a value, or leads to a place. */
struct member {
    const char *name;
    enum kineto_key key;
    enum place inner;
};

static const struct member *const members[PLACE_COUNT] = {
    [PLACE_FILE] = (const struct member[]){{"traceEvents", KEY_COUNT, PLACE_EVENTS},
                                           {"deviceProperties", KEY_COUNT, PLACE_DEVICES},
                                           {"computeProperties", KEY_COUNT, PLACE_DEVICES},
                                           {"distributedInfo", KEY_COUNT, PLACE_JOB},
                                           {"baseTimeNanoseconds", KEY_BASE_TIME},
                                           {"host_name", KEY_HOST},
                                           {0}},
    [PLACE_JOB] = (const struct member[]){{"rank", KEY_RANK}, {0}},
    [PLACE_DEVICE] = (const struct member[]){{"id", KEY_ID},
                                             {"name", KEY_NAME},
                                             {"totalGlobalMem", KEY_MEMORY_BYTES},
                                             {"computeMajor", KEY_COMPUTE_MAJOR},
                                             {"computeMinor", KEY_COMPUTE_MINOR},
                                             {"numSms", KEY_MULTIPROCESSORS},
                                             {0}},
    [PLACE_EVENT] = (const struct member[]){{"ph", KEY_PHASE},
                                            {"cat", KEY_CATEGORY},
                                            {"name", KEY_NAME},
                                            {"pid", KEY_PID},
                                            {"tid", KEY_TID},
                                            {"ts", KEY_START},
                                            {"dur", KEY_DURATION},
                                            {"args", KEY_COUNT, PLACE_ARGS},
                                            {0}},
    [PLACE_ARGS] = (const struct member[]){{"name", KEY_GIVEN_NAME},
                                           {"correlation", KEY_CORRELATION},
                                           {"device", KEY_DEVICE},
                                           {"context", KEY_CONTEXT},
                                           {"stream", KEY_STREAM},
                                           {"bytes", KEY_BYTES},
                                           {"registers per thread", KEY_REGISTERS},
                                           {"shared memory", KEY_SHARED_BYTES},
                                           {"Input Dims", KEY_INPUT_SIZES, PLACE_LIST},
                                           {"Input dims", KEY_INPUT_SIZES, PLACE_LIST},
                                           {"Input Strides", KEY_INPUT_STRIDES, PLACE_LIST},
                                           {"Input type", KEY_INPUT_TYPES, PLACE_LIST},
                                           {"Concrete Inputs", KEY_INPUT_VALUES, PLACE_LIST},
                                           {"Collective name", KEY_COLLECTIVE},
                                           {"dtype", KEY_DTYPE},
                                           {"In msg nelems", KEY_IN_ELEMENTS},
                                           {"Out msg nelems", KEY_OUT_ELEMENTS},
                                           {"grid", KEY_GRID, PLACE_DIMENSIONS},
                                           {"block", KEY_BLOCK, PLACE_DIMENSIONS},
                                           {0}},
};

/* What the items of a list are. */
static const enum place item_places[PLACE_COUNT] = {
    [PLACE_OUTSIDE] = PLACE_FILE, [PLACE_DEVICES] = PLACE_DEVICE, [PLACE_EVENTS] = PLACE_EVENT};

struct parser {
    kineto_visitor *visit;
    void *state;
    enum place path[PLACE_COUNT]; /* no place holds itself, so they all fit */
    size_t depth;
    size_t skipped_depth;        /* inside a list or an object of no interest */
    const struct member *member; /* whose value comes next; NULL if it is of no interest */
    size_t dimension;
    struct kineto_value *list; /* that is being read */
    size_t list_depth;         /* of the open lists at PLACE_LIST */
    bool has_item;             /* the innermost of those */
    bool has_events;
    struct kineto_value values[KEY_COUNT];
};

static int on_key(void *context, const unsigned char *name, size_t length)
{
    struct parser *parser = context;
    if (parser->skipped_depth > 0)
        return true;
    const struct member *member = members[parser->path[parser->depth]];
    while (member->name && (strlen(member->name) != length || *member->name != (char)*name ||
                            memcmp(member->name, name, length) != 0))
        member++;
    parser->member = member->name ? member : NULL;
    return true;
}

static void list_append(struct parser *parser, const char *text, size_t length)
{
    struct kineto_value *value = parser->list;
    value->text = memory_grow(value->text, value->length + length, &value->capacity, 1);
    memcpy(value->text + value->length, text, length);
    value->length += length;
    value->text[value->length] = '\0';
}

static void list_item_append(struct parser *parser, const char *text, size_t length)
{
    if (parser->has_item)
        list_append(parser, ",", 1);
    list_append(parser, text, length);
    parser->has_item = true;
}

static void list_open(struct parser *parser, enum kineto_key key)
{
    if (parser->list_depth++ == 0) {
        parser->list = &parser->values[key];
        parser->list->length = 0;
        parser->has_item = false;
    }
    list_item_append(parser, "[", 1);
    parser->has_item = false;
}

static int on_number(void *context, const char *text, size_t length)
{
    struct parser *parser = context;
    const struct member *member = parser->member;
    if (parser->skipped_depth > 0 || !member)
        return true;
    if (parser->list_depth > 0) {
        list_item_append(parser, text, length);
        return true;
    }
    bool is_dimension = parser->path[parser->depth] == PLACE_DIMENSIONS;
    if (is_dimension ? parser->dimension >= 3 : member->inner != PLACE_NONE)
        return true;
    struct kineto_value *value =
        &parser->values[member->key + (is_dimension ? parser->dimension++ : 0)];
    value->text = memory_grow(value->text, length, &value->capacity, 1);
    value->length = length;
    memcpy(value->text, text, length);
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_number(context, (const char *)text, length);
}

static int container_enter(struct parser *parser, bool is_object)
{
    enum place outer = parser->path[parser->depth];
    enum place inner =
        members[outer] && parser->member ? parser->member->inner : item_places[outer];
    if (outer == PLACE_OUTSIDE && !is_object) /* until PyTorch 1.8, the events were the file */
        inner = PLACE_EVENTS;
    if (parser->skipped_depth == 0 && parser->member && inner == PLACE_LIST && !is_object) {
        list_open(parser, parser->member->key);
        return true;
    }
    if (parser->skipped_depth > 0 || inner == PLACE_NONE || is_object != (members[inner] != NULL)) {
        parser->skipped_depth++;
        return true;
    }
    parser->path[++parser->depth] = inner;
    parser->dimension = 0;
    parser->has_events |= inner == PLACE_EVENTS;
    return true;
}

static int on_object(void *context)
{
    return container_enter(context, true);
}

static int on_list(void *context)
{
    return container_enter(context, false);
}

static int on_end(void *context)
{
    struct parser *parser = context;
    if (parser->skipped_depth > 0) {
        parser->skipped_depth--;
        return true;
    }
    if (parser->list_depth > 0) {
        parser->list_depth--;
        list_append(parser, "]", 1);
        parser->has_item = true;
        return true;
    }
    enum place place = parser->path[parser->depth--];
    parser->member = NULL;
    if (place != PLACE_EVENT && place != PLACE_DEVICE)
        return true;
    parser->visit(parser->state, place == PLACE_EVENT ? KINETO_EVENT : KINETO_DEVICE,
                  parser->values);
    for (size_t key = 0; key < KEY_BASE_TIME; key++) /* the later keys are the file's */
        parser->values[key].length = 0;
    return true;
}

static bool syntax_explain(yajl_handle json, const char *path, size_t offset, struct error *err)
{
    char *cause = (char *)yajl_get_error(json, false, NULL, 0);
    if (!cause)
        memory_exhausted();
    int length = (int)strcspn(cause, "\n");
    error_set(err, "%s is not valid JSON at byte %zu: %.*s", path,
              offset + yajl_get_bytes_consumed(json), length, cause);
    yajl_free_error(json, (unsigned char *)cause);
    return false;
}

static bool chunks_parse(yajl_handle json, struct source_file *source, struct error *err)
{
    for (size_t offset = 0; source->size > 0; source_file_next(source, err)) {
        size_t skipped = offset == 0 ? utf8_bom_size(source->bytes, source->size) : 0;
        if (yajl_parse(json, source->bytes + skipped, source->size - skipped) != yajl_status_ok)
            return syntax_explain(json, source->path, offset + skipped, err);
        offset += source->size;
    }
    if (!error_is_set(err) && yajl_complete_parse(json) != yajl_status_ok)
        error_set(err, "%s is truncated: its JSON ends early", source->path);
    return !error_is_set(err);
}

bool kineto_json_parse(struct source_file *source, kineto_visitor *visit, void *state,
                       struct error *err)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_list,
        .yajl_end_array = on_end,
    };
    struct parser parser = {visit, state, {PLACE_OUTSIDE}};
    yajl_handle json = yajl_alloc(&callbacks, NULL, &parser);
    if (!json)
        memory_exhausted();
    yajl_config(json, yajl_dont_validate_strings, 1); /* the store escapes what is not UTF-8 */
    if (chunks_parse(json, source, err) && !parser.has_events)
        error_set(err, "cannot import %s: it is JSON, but has no traceEvents as Kineto's has",
                  source->path);
    if (!error_is_set(err))
        visit(state, KINETO_FILE, parser.values);
    yajl_free(json);
    for (size_t key = 0; key < KEY_COUNT; key++)
        free(parser.values[key].text);
    return !error_is_set(err);
}

#include "analysis/ranks/rank_list.h"

#include "base/units.h"

#include <inttypes.h>
#include <string.h>

enum {
    FULL_BYTES = 60 /* no further name starts after this */
};

static bool goes_by_number(const struct rank *rank)
{
    return rank->label != rank->path;
}

/* How many ranks, from the first, have consecutive numbers. */
static size_t run_length(const struct rank *const *ranks, size_t count)
{
    size_t length = 1;
    while (length < count && goes_by_number(ranks[0]) && goes_by_number(ranks[length]) &&
           ranks[length]->number - 1 == ranks[length - 1]->number)
        length++;
    return length;
}

struct rank_list rank_list_of(const struct rank *const *ranks, size_t count)
{
    struct rank_list rank_list = {""};
    size_t named = 0;
    for (size_t used = 0; named < count && used < FULL_BYTES; used = strlen(rank_list.text)) {
        const struct rank *rank = ranks[named];
        size_t length = run_length(ranks + named, count - named);
        char *end = rank_list.text + used;
        size_t room = sizeof rank_list.text - used;
        const char *lead = named > 0 ? ", " : count > 1 ? "ranks " : "rank ";
        if (!goes_by_number(rank))
            snprintf(end, room, "%s%.150s", named > 0 ? lead : "", rank->path);
        else if (length == 1)
            snprintf(end, room, "%s%" PRId64, lead, rank->number);
        else
            snprintf(end, room, "%s%" PRId64 "-%" PRId64, lead, rank->number,
                     ranks[named + length - 1]->number);
        named += length;
    }
    size_t used = strlen(rank_list.text);
    if (named < count)
        snprintf(rank_list.text + used, sizeof rank_list.text - used, " and %s more",
                 count_text((int64_t)(count - named)).text);
    return rank_list;
}

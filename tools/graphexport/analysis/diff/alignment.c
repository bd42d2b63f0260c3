#include "analysis/diff/alignment.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    MAX_EDITS = 512 /* of one search; the next starts from the furthest point that it reached */
};

/* A path through both sequences, which has skipped so many keys of each. It may run past their
 * ends. */
struct path {
    size_t left_skips, right_skips;
};

struct search {
    struct sequence left, right; /* what remains of them */
    size_t *lengths;             /* by path: the most equal keys that it can hold */
};

static size_t *length_of(const struct search *search, struct path path)
{
    size_t edits = path.left_skips + path.right_skips;
    return &search->lengths[edits * (edits + 1) / 2 + path.left_skips];
}

/* The better of the paths with one skip less. `path` has a skip. */
static struct path path_before(const struct search *search, struct path path)
{
    struct path by_left = {path.left_skips - 1, path.right_skips};
    struct path by_right = {path.left_skips, path.right_skips - 1};
    if (path.left_skips == 0 || path.right_skips == 0)
        return path.left_skips ? by_left : by_right;
    return *length_of(search, by_left) >= *length_of(search, by_right) ? by_left : by_right;
}

static size_t length_before(const struct search *search, struct path path)
{
    return path.left_skips + path.right_skips ? *length_of(search, path_before(search, path)) : 0;
}

static size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

/* Follows equal keys after the path's last skip. Returns how many keys of both it has passed. */
static size_t path_extend(struct search *search, struct path path)
{
    size_t length = length_before(search, path);
    size_t left = path.left_skips + length, right = path.right_skips + length;
    while (left < search->left.count && right < search->right.count &&
           search->left.keys[left] == search->right.keys[right]) {
        left++;
        right++;
    }
    *length_of(search, path) = left - path.left_skips;
    return at_most(left, search->left.count) + at_most(right, search->right.count);
}

static struct path furthest_path_find(struct search *search)
{
    struct path best = {0, 0};
    size_t best_reach = 0, total = search->left.count + search->right.count;
    for (size_t edits = 0; edits <= MAX_EDITS; edits++)
        for (size_t skips = 0; skips <= edits; skips++) {
            struct path path = {skips, edits - skips};
            size_t reach = path_extend(search, path);
            if (reach == total)
                return path;
            if (reach > best_reach) {
                best = path;
                best_reach = reach;
            }
        }
    return best;
}

/* `matches` starts at the search's first key of `left`. */
static void matches_record(const struct search *search, struct path path, size_t *matches,
                           size_t right_offset)
{
    for (;; path = path_before(search, path)) {
        for (size_t i = length_before(search, path); i < *length_of(search, path); i++)
            matches[path.left_skips + i] = right_offset + path.right_skips + i;
        if (path.left_skips + path.right_skips == 0)
            return;
    }
}

static void sequence_advance(struct sequence *sequence, size_t count)
{
    count = at_most(count, sequence->count);
    sequence->keys += count;
    sequence->count -= count;
}

void sequences_align(struct sequence left, struct sequence right, size_t *matches)
{
    struct search search = {left, right,
                            memory_array((MAX_EDITS + 1) * (MAX_EDITS + 2) / 2, sizeof(size_t))};
    while (search.left.count > 0 && search.right.count > 0) {
        struct path path = furthest_path_find(&search);
        matches_record(&search, path, matches + (left.count - search.left.count),
                       right.count - search.right.count);
        size_t length = *length_of(&search, path);
        sequence_advance(&search.left, path.left_skips + length);
        sequence_advance(&search.right, path.right_skips + length);
    }
    free(search.lengths);
}

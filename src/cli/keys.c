/**
 * \file
 * \brief Making sure that each record of a new pack has a key of its own.
 *
 * Of two entries with one key, readers take the last, so the first record would be on the disk and
 * never trained on. Ids come from the user's data and may repeat; sorting brings repeats together.
 */
#include "cli.h"

#include <stdlib.h>

/** A key, and where the input has it. */
struct cli_key {
    int64_t key;    /**< The key. */
    uint64_t place; /**< A line or an offset. */
};

mxr_status keys_add(cli_keys *keys, int64_t key, uint64_t place, mxr_error *error) {
    if (keys->count == keys->capacity) {
        size_t capacity = 2 * keys->capacity + 1;
        void *grown = realloc(keys->at, capacity * sizeof *keys->at);
        if (!grown) return fail(error, MXR_NO_MEMORY, "no memory for %zu keys", capacity);
        keys->at = grown;
        keys->capacity = capacity;
    }
    keys->at[keys->count++] = (struct cli_key){key, place};
    return MXR_OK;
}

static int compare_keys(const void *left, const void *right) {
    const struct cli_key *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

mxr_status keys_check(cli_keys *keys, const char *input, const char *places, mxr_error *error) {
    if (keys->count) qsort(keys->at, keys->count, sizeof *keys->at, compare_keys);
    for (size_t i = 1; i < keys->count; i++)
        if (keys->at[i - 1].key == keys->at[i].key)
            return fail(error, MXR_CORRUPT,
                        "%s: %s %" PRIu64 " and %" PRIu64 " have the same id, %" PRId64
                        ", so one record could not be read by its key",
                        input, places, keys->at[i - 1].place, keys->at[i].place, keys->at[i].key);
    return MXR_OK;
}

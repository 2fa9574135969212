/**
 * \file
 * \brief Checking an index beside a scan.
 *
 * The entries are taken in order of offset, as in a merge. Each is judged when the stretch that it
 * points into is known, so checking an index costs no read of its own:
 *
 *     stretches    [0, 12) whole    [12, 40) lost                 [40, 52) whole
 *     entries      0 fine           12 names the loss, 24 lost    44 bad; and 40 is unindexed
 */
#include "pack/entries.h"

#include "core/fail.h"
#include "core/memory.h"

#include <stdlib.h>

/** An entry of the index, for sorting. */
struct mxr_entry {
    uint64_t offset; /**< As it is written. */
    size_t position; /**< Its place in the index. */
};

static int compare_entries(const void *left, const void *right) {
    const struct mxr_entry *a = left, *b = right;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/** An index that a writer made is in file order already, and is then walked where it lies. */
mxr_status mxr_entries_init(mxr_entries *entries, const mxr_pack *pack, mxr_error *error) {
    *entries = (mxr_entries){.index = pack->index};
    if (!pack->index) return MXR_OK;
    const uint64_t *offsets = mxr_record_index_offsets(pack->index);
    size_t count = entries->count = mxr_record_index_count(pack->index), ordered = 1;
    while (ordered < count && offsets[ordered - 1] <= offsets[ordered])
        ordered++;
    if (ordered >= count) return MXR_OK;

    entries->sorted = mxr_allocate(pack->config.allocator, count, sizeof *entries->sorted, error);
    if (!entries->sorted) return MXR_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        entries->sorted[i] = (struct mxr_entry){offsets[i], i};
    qsort(entries->sorted, count, sizeof *entries->sorted, compare_entries);
    return MXR_OK;
}

mxr_pack_place mxr_entry_at(const mxr_entries *entries, size_t rank) {
    if (rank >= entries->count) return (mxr_pack_place){.offset = UINT64_MAX};
    size_t position = entries->sorted ? entries->sorted[rank].position : rank;
    uint64_t offset = mxr_record_index_offsets(entries->index)[position];
    return (mxr_pack_place){offset, offset, true, mxr_record_index_keys(entries->index)[position],
                            offset};
}

uint64_t mxr_entry_target(const mxr_entries *entries, size_t rank) {
    return rank < entries->count ? mxr_entry_at(entries, rank).offset + entries->drift : UINT64_MAX;
}

/** The answer is nearly always a step or two ahead, so the stride starts at 1 and doubles. */
size_t mxr_entry_rank(const mxr_entries *entries, uint64_t offset) {
    size_t rank = entries->next;
    while (mxr_entry_target(entries, rank) < offset) {
        size_t stride = 1;
        while (mxr_entry_target(entries, rank + 2 * stride) < offset)
            stride *= 2;
        rank += stride;
    }
    return rank;
}

/** Of several entries with one key a lookup finds the last, and no reader can reach the others. */
static bool is_hidden(const mxr_entries *entries, const mxr_pack_place *place) {
    uint64_t found;
    return mxr_record_index_find(entries->index, place->key, &found, NULL) != MXR_OK ||
           found != place->offset;
}

/** \meets{PACK-INDEX} */
mxr_status mxr_judge_entries(mxr_entries *entries, const mxr_pack_visitor *visitor, uint64_t start,
                             size_t stop, mxr_pack_cause astray, const char *why,
                             mxr_error *error) {
    for (uint64_t previous = UINT64_MAX; entries->next < stop; entries->next++) {
        mxr_pack_place place = mxr_entry_at(entries, entries->next);
        if (place.offset == previous)
            MXR_TRY(mxr_pack_report(visitor, MXR_CAUSE_REPEATED_OFFSET, &place,
                                    "another entry of the index has this offset", error));
        else if (place.offset + entries->drift != start)
            MXR_TRY(mxr_pack_report(visitor, astray, &place, why, error));
        else if (is_hidden(entries, &place))
            MXR_TRY(mxr_pack_report(visitor, MXR_CAUSE_REPEATED_KEY, &place,
                                    "a later entry of the index has this key", error));
        else if (entries->drift)
            MXR_TRY(mxr_pack_report(visitor, MXR_CAUSE_MOVED_ENTRY, &place,
                                    "bytes were inserted or removed before this record", error));
        previous = place.offset;
    }
    return MXR_OK;
}

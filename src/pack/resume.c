/**
 * \file
 * \brief Finding the next record after damage, without inventing one.
 *
 * The writer lets no data look like a head at a multiple of 4, so one that is in step with the
 * damaged record is nearly always a record. One that is out of step may be a record that a missing
 * byte has shifted, or data: a record can hold a whole RecordIO file. Their *chains*, from header
 * to header by the lengths, tell them apart. That of data stops within the record around it, also
 * where a shift has brought it into step:
 *
 *     shifted    ? ? ? M (4) B B B B M (4) C C C C|              runs to the end of the file
 *     data       ? ? ? M (4) b b b b M (4) c c c c 0 M (4) D D D D|    stops at the padding
 *
 * The other witness is an index whose entries are spaced as the chain's heads are. Only that gives
 * shifted records their keys, since an old offset may by chance be the new one of another record.
 *
 * The invariant: **no header belongs to two chains that are followed**, so the work is linear.
 */
#include "pack/resume.h"

/** The flag of what is no header. */
enum {
    NO_HEADER = 8
};

/** A header, taken at its word. */
typedef struct link {
    uint32_t flag; /**< Its flag, or `NO_HEADER`. */
    uint64_t end;  /**< Where its padded data would end; with no header, `UINT64_MAX`. */
} link;

/** What following a chain has shown. */
typedef struct chain {
    uint64_t start;   /**< Its first head. */
    size_t heads;     /**< How many records start in it. */
    bool is_complete; /**< Whether it ends with the file. */
    bool is_disputed; /**< Whether an entry points into it, and not at a head. */
} chain;

static mxr_status read_link(mxr_window *window, uint64_t at, link *header, mxr_error *error) {
    *header = (link){NO_HEADER, UINT64_MAX};
    if (at + MXR_FRAGMENT_HEADER_SIZE > window->file.size) return MXR_OK;
    MXR_TRY(mxr_window_peek(window, at, MXR_FRAGMENT_HEADER_SIZE, error));
    const uint8_t *bytes = mxr_window_at(window, at);
    uint32_t word = mxr_load_u32(bytes + 4);
    if (mxr_load_u32(bytes) == MXR_RECORDIO_MAGIC)
        *header = (link){word >> MXR_FRAGMENT_LENGTH_BITS,
                         at + MXR_FRAGMENT_HEADER_SIZE + mxr_align4(word & MXR_RECORD_MAX_SIZE)};
    return MXR_OK;
}

/** \brief Moves `at` to the next head at any alignment, or to the end of the file. */
static mxr_status next_head(mxr_window *window, uint64_t *at, mxr_error *error) {
    while (++*at < window->file.size) {
        link header;
        MXR_TRY(read_link(window, *at, &header, error));
        if (header.flag <= MXR_FRAGMENT_FIRST) break;
        size_t cached = mxr_window_cached(window, *at + 1);
        if (cached == 0) continue;
        const uint8_t *bytes = mxr_window_at(window, *at + 1);
        const uint8_t *hit = memchr(bytes, MXR_RECORDIO_MAGIC & 0xff, cached);
        *at += hit ? (size_t)(hit - bytes) : cached;
    }
    return MXR_OK;
}

static mxr_status follow(mxr_trail *trail, uint64_t start, chain *found, mxr_error *error) {
    const mxr_entries *entries = &trail->entries;
    *found = (chain){.start = start};
    size_t rank = mxr_entry_rank(entries, start);
    uint64_t at = start;
    for (link header;; at = header.end) {
        MXR_TRY(read_link(&trail->window, at, &header, error));
        if (header.flag == NO_HEADER) break;
        trail->followed = at;
        bool is_head = header.flag <= MXR_FRAGMENT_FIRST;
        found->heads += is_head;
        for (; mxr_entry_target(entries, rank) <= at; rank++)
            found->is_disputed |= !is_head || mxr_entry_target(entries, rank) != at;
    }
    found->is_complete = at == trail->window.file.size;
    return MXR_OK;
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return mxr_max(a, b) - mxr_min(a, b);
}

/** \brief Picks the entry to pair with a chain's first head, or gives the number of entries. */
static size_t first_partner(const mxr_entries *entries, const chain *run) {
    if (run->heads > entries->count - entries->next) return entries->count;
    if (run->is_complete) return entries->count - run->heads;
    size_t after = mxr_entry_rank(entries, run->start);
    if (after > entries->next && run->start - mxr_entry_target(entries, after - 1) <
                                     mxr_entry_target(entries, after) - run->start)
        return after - 1;
    return mxr_entry_rank(entries, mxr_entry_target(entries, after) + 1) - 1;
}

/** \brief Tells whether the last chain is, beyond chance, that of the entries from `first`. */
static mxr_status fits(mxr_trail *trail, const chain *run, size_t first, bool *does_fit,
                       mxr_error *error) {
    const mxr_entries *entries = &trail->entries;
    *does_fit = false;
    if (run->heads > entries->count - first) return MXR_OK;
    uint64_t origin = mxr_entry_target(entries, first);
    uint64_t first_size = mxr_entry_target(entries, first + 1) - origin;
    bool is_certain = distance(origin, run->start) < 4;
    size_t paired = 0;
    link header;
    for (uint64_t at = run->start; at <= trail->followed; at = header.end) {
        MXR_TRY(read_link(&trail->window, at, &header, error));
        if (header.flag > MXR_FRAGMENT_FIRST) continue;
        if (mxr_entry_target(entries, first + paired) - origin != at - run->start) return MXR_OK;
        is_certain |= at - run->start != paired++ * first_size;
    }
    *does_fit = is_certain;
    return MXR_OK;
}

/**
 * \meets{PACK-RESUME}
 * \meets{PACK-DRIFT}
 */
mxr_status mxr_find_resumption(mxr_trail *trail, uint64_t start, uint64_t claimed_end,
                               mxr_resumption *found, mxr_error *error) {
    const mxr_entries *entries = &trail->entries;
    uint64_t at = start;
    bool is_cut = claimed_end == UINT64_MAX, keeps_index = true;
    for (;;) {
        MXR_TRY(next_head(&trail->window, &at, error));
        bool is_aligned = (at - start) % 4 == 0;
        if (at == trail->window.file.size || (is_aligned && at <= trail->followed)) break;
        if (at <= trail->followed) continue;

        chain run;
        bool does_fit;
        MXR_TRY(follow(trail, at, &run, error));
        size_t first = first_partner(entries, &run);
        MXR_TRY(fits(trail, &run, first, &does_fit, error));
        if (does_fit) {
            *found = (mxr_resumption){at, mxr_entry_rank(entries, mxr_entry_target(entries, first)),
                                      at - mxr_entry_at(entries, first).offset};
            return MXR_OK;
        }
        bool may_be_cut_data = is_cut && at >= start + MXR_FRAGMENT_HEADER_SIZE;
        if (is_aligned && !is_cut && !run.is_complete && trail->followed < claimed_end) {
            at = trail->followed;
        } else if (is_aligned || (run.is_complete && !may_be_cut_data)) {
            keeps_index = is_aligned && (!run.is_disputed || mxr_has_entry(entries, at));
            break;
        }
    }
    *found = (mxr_resumption){at, keeps_index ? mxr_entry_rank(entries, at) : entries->count,
                              entries->drift};
    return MXR_OK;
}

mxr_status mxr_is_unfinished(mxr_window *window, uint64_t start, uint64_t end, bool *is_unfinished,
                             mxr_error *error) {
    uint64_t at = start;
    for (link header; at < end; at = header.end) {
        MXR_TRY(read_link(window, at, &header, error));
        if (header.flag != (at == start ? MXR_FRAGMENT_FIRST : MXR_FRAGMENT_MIDDLE)) break;
    }
    *is_unfinished = at == end;
    return MXR_OK;
}

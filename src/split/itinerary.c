/**
 * \file
 * \brief The arithmetic of parts. No data is read here.
 *
 * Upstream has three classes for three kinds of split. They differ only in which ranges of bytes
 * they visit:
 *
 * | Split    | Ranges of part k of n                        | Order                          |
 * |----------|----------------------------------------------|--------------------------------|
 * | plain    | one: piece k of n                            |                                |
 * | shuffled | m: pieces k * m to k * m + m - 1 of n * m    | last epoch's, shuffled again   |
 * | indexed  | one for each entry in share k of the index   | ascending, or shuffled from it |
 *
 * A plain split is thus a shuffled one with m = 1. A range is computed when it is wanted, from its
 * number, so an itinerary holds nothing that a reset could leave stale.
 */
#include "split/itinerary.h"

#include <mxref/record_index.h>

#include "core/fail.h"
#include "core/memory.h"
#include "core/minmax.h"
#include "recordio/index_builder.h"
#include "split/permute.h"

#include <inttypes.h>
#include <stdlib.h>

/** What upstream adds to the caller's seed. */
enum {
    SHUFFLE_SEED_BASE = 666,
    INDEX_SEED_BASE = 111
};

static uint64_t divide_rounding_up(uint64_t dividend, uint64_t divisor) {
    return (dividend + divisor - 1) / divisor;
}

mxr_status mxr_check_part(uint32_t part_index, uint32_t num_parts, mxr_error *error) {
    if (part_index < num_parts) return MXR_OK;
    if (num_parts == 0)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "num_parts is 0; the whole input is 1 part");
    return mxr_fail(error, MXR_INVALID_ARGUMENT,
                    "there is no part %" PRIu32 " of %" PRIu32 "; parts count from 0", part_index,
                    num_parts);
}

/**
 * There are fewer than 2^56 pieces and 2^63 bytes, and the last cut passes the end by at most 4
 * bytes a piece, so no product here or in mxr_itinerary_range() can wrap.
 *
 * \meets{SPLIT-CUT}
 * \meets{SHUFFLE-SUBPART}
 * \meets{INDEXED-PART}
 */
static void select_part(mxr_itinerary *plan, uint32_t part_index, uint32_t num_parts) {
    plan->num_parts = num_parts;
    if (plan->entries) {
        uint64_t share = divide_rounding_up(plan->num_entries, num_parts);
        plan->first = mxr_min(part_index * share, plan->num_entries);
        plan->num_ranges = (uint32_t)mxr_min(share, plan->num_entries - plan->first);
    } else {
        plan->num_ranges = plan->num_shuffle_parts ? plan->num_shuffle_parts : 1;
        plan->first = (uint64_t)part_index * plan->num_ranges;
        uint64_t step =
            divide_rounding_up(plan->total_size, (uint64_t)num_parts * plan->num_ranges);
        plan->step = divide_rounding_up(step, plan->granule) * plan->granule;
    }
}

/** \brief Gives the cut before a sub-part or an entry, counted over all parts. */
static uint64_t cut_before(const mxr_itinerary *plan, uint64_t number) {
    if (!plan->entries) return mxr_min(number * plan->step, plan->total_size);
    return number < plan->num_entries ? plan->entries[number].offset : plan->total_size;
}

static uint64_t number_at(const mxr_itinerary *plan, uint32_t position) {
    return plan->first + (plan->order ? plan->order[position] : position);
}

/** \meets{INDEXED-SPAN} */
mxr_range mxr_itinerary_range(const mxr_itinerary *plan, uint32_t position) {
    uint64_t number = number_at(plan, position);
    uint64_t next_jump = plan->order ? number + 1 : plan->first + plan->num_ranges;
    return (mxr_range){cut_before(plan, number), cut_before(plan, number + 1),
                       cut_before(plan, next_jump)};
}

/** \meets{INDEXED-SPAN} */
mxr_status mxr_itinerary_blame(const mxr_itinerary *plan, uint32_t position, mxr_status status,
                               mxr_error *error) {
    if (!plan->entries) return status;
    return mxr_blame_key(plan->entries[number_at(plan, position)].key, status, error);
}

static void put_in_file_order(mxr_itinerary *plan) {
    for (uint32_t i = 0; i < plan->num_ranges; i++)
        plan->order[i] = i;
}

/**
 * Upstream's two shuffles differ here. That of the pieces goes on from the last order, and that of
 * an index starts afresh from file order. Both are fair, but only the right one replays a run.
 *
 * \meets{SHUFFLE-EPOCH}
 * \meets{INDEXED-SHUFFLE}
 */
void mxr_itinerary_next_epoch(mxr_itinerary *plan) {
    if (!plan->order) return;
    if (plan->entries) put_in_file_order(plan);
    mxr_permute(&plan->generator, plan->stdlib, plan->order, plan->num_ranges);
}

/**
 * Upstream's indexed split happens to shuffle twice here. The first order is never seen, but it
 * uses up outputs of the generator, so every later order depends on it.
 *
 * \meets{SHUFFLE-RESET}
 * \meets{INDEXED-SHUFFLE}
 */
mxr_status mxr_itinerary_move(mxr_itinerary *plan, uint32_t part_index, uint32_t num_parts,
                              mxr_error *error) {
    MXR_TRY(mxr_check_part(part_index, num_parts, error));
    if (plan->num_shuffle_parts && num_parts != plan->num_parts)
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "a shuffled split cannot change from %" PRIu32 " parts to %" PRIu32,
                        plan->num_parts, num_parts);
    select_part(plan, part_index, num_parts);
    if (plan->entries) {
        mxr_itinerary_next_epoch(plan);
        mxr_itinerary_next_epoch(plan);
    }
    return MXR_OK;
}

static int compare_offsets(const void *left, const void *right) {
    uint64_t a = ((const mxr_entry *)left)->offset, b = ((const mxr_entry *)right)->offset;
    return (a > b) - (a < b);
}

/**
 * An entry spans up to the next offset, so the order in the file matters and that of the text does
 * not. A repeated offset would make an empty span: one of its two keys stands for no record.
 *
 * \meets{INDEXED-CHECK}
 */
static mxr_status sort_entries(mxr_itinerary *plan, const char *path, mxr_error *error) {
    mxr_entry *entries = plan->entries;
    uint32_t count = plan->num_entries;
    if (count == 0) return mxr_fail(error, MXR_CORRUPT, "%s: the index is empty", path);
    qsort(entries, count, sizeof *entries, compare_offsets);
    if (entries[count - 1].offset >= plan->total_size)
        return mxr_fail(error, MXR_CORRUPT,
                        "%s: offset %" PRIu64 " is past the %" PRIu64 " bytes of the data", path,
                        entries[count - 1].offset, plan->total_size);
    for (uint32_t i = 1; i < count; i++)
        if (entries[i].offset == entries[i - 1].offset)
            return mxr_fail(error, MXR_CORRUPT, "%s: offset %" PRIu64 " is listed twice", path,
                            entries[i].offset);
    return MXR_OK;
}

static mxr_status load_entries(mxr_itinerary *plan, const mxr_split_config *config,
                               mxr_error *error) {
    mxr_record_index *index;
    MXR_TRY(
        mxr_record_index_load(config->index.path, config->source, plan->allocator, &index, error));
    plan->num_entries = (uint32_t)mxr_record_index_count(index);
    plan->entries = mxr_allocate(plan->allocator, plan->num_entries, sizeof(mxr_entry), error);
    for (uint32_t i = 0; plan->entries && i < plan->num_entries; i++)
        plan->entries[i] =
            (mxr_entry){mxr_record_index_offsets(index)[i], mxr_record_index_keys(index)[i]};
    mxr_record_index_destroy(index);
    return plan->entries ? sort_entries(plan, config->index.path, error) : MXR_NO_MEMORY;
}

/** \brief Draws the first order, with room for the largest part so that a reset cannot fail. */
static mxr_status start_shuffling(mxr_itinerary *plan, uint32_t most_ranges, uint32_t seed,
                                  mxr_stdlib stdlib, mxr_error *error) {
    plan->order = mxr_allocate(plan->allocator, most_ranges, sizeof *plan->order, error);
    if (!plan->order) return MXR_NO_MEMORY;
    plan->stdlib = stdlib;
    mxr_mt19937_seed(&plan->generator, seed);
    put_in_file_order(plan);
    mxr_itinerary_next_epoch(plan);
    return MXR_OK;
}

/**
 * The part index is in the seed, so workers that are given one seed still visit their pieces in
 * different orders. The sum wraps at 32 bits, as it does on its way into `std::mt19937`.
 *
 * \meets{SHUFFLE-SEED}
 */
mxr_status mxr_itinerary_init(mxr_itinerary *plan, const mxr_split_config *config,
                              const mxr_shuffle_config *shuffle, uint64_t total_size,
                              mxr_error *error) {
    plan->total_size = total_size;
    plan->granule = config->type == MXR_SPLIT_TEXT ? 1 : 4;
    plan->num_shuffle_parts = shuffle ? shuffle->num_shuffle_parts : 0;
    if (config->index.path) MXR_TRY(load_entries(plan, config, error));
    select_part(plan, config->part_index, config->num_parts);

    if (shuffle) {
        uint32_t seed = SHUFFLE_SEED_BASE + config->part_index + config->num_parts +
                        shuffle->num_shuffle_parts + (uint32_t)shuffle->seed;
        return start_shuffling(plan, plan->num_ranges, seed, shuffle->stdlib, error);
    }
    if (!config->index.shuffle) return MXR_OK;
    return start_shuffling(plan, plan->num_entries, INDEX_SEED_BASE + (uint32_t)config->index.seed,
                           config->index.stdlib, error);
}

void mxr_itinerary_destroy(mxr_itinerary *plan) {
    mxr_release(plan->allocator, plan->entries);
    mxr_release(plan->allocator, plan->order);
}

/**
 * \file
 * \brief Which ranges of bytes a split reads in an epoch, and in what order.
 */
#ifndef MXREF_SPLIT_ITINERARY_H
#define MXREF_SPLIT_ITINERARY_H

#include <mxref/input_split_shuffle.h>

/** Global offsets from one cut to the next, before either slides. */
typedef struct mxr_range {
    uint64_t begin;   /**< The first cut. */
    uint64_t end;     /**< The second; the range is empty if it equals the first. */
    uint64_t horizon; /**< How far reading goes on from here without a jump; at least `end`. */
} mxr_range;

/** An entry of an index. Its key serves only to name it in a message. */
typedef struct mxr_entry {
    uint64_t offset; /**< Global. */
    int64_t key;     /**< As the index spells it. */
} mxr_entry;

/** Start from `{.allocator = ...}`, and destroy it in any case. */
typedef struct mxr_itinerary {
    uint64_t total_size; /**< The end of the last range of the last part. */
    uint32_t granule;    /**< Without an index, cuts are at multiples of this. */
    uint32_t num_parts;  /**< How many parts there are. */

    uint64_t first;      /**< The part's first sub-part or entry, counted over all parts. */
    uint32_t num_ranges; /**< How many it has. */
    uint64_t step;       /**< Without an index, the distance between cuts. */

    uint32_t num_shuffle_parts; /**< Of an InputSplitShuffle, else 0. */
    mxr_entry *entries;         /**< Those of an index, by ascending offset; else NULL. */
    uint32_t num_entries;       /**< Their number. */

    uint32_t *order;       /**< A permutation of the part's ranges, or NULL for file order. */
    mxr_mt19937 generator; /**< Seeded if there is an order. */
    mxr_stdlib stdlib;     /**< How to shuffle it. */

    const mxr_allocator *allocator; /**< Gave `entries` and `order`. */
} mxr_itinerary;

/** \brief Fails with #MXR_INVALID_ARGUMENT unless there is such a part. */
MXR_MUST_USE mxr_status mxr_check_part(uint32_t part_index, uint32_t num_parts, mxr_error *error);

/** \brief Plans the first epoch of a checked configuration. `shuffle` is NULL for a plain split. */
MXR_MUST_USE mxr_status mxr_itinerary_init(mxr_itinerary *plan, const mxr_split_config *config,
                                           const mxr_shuffle_config *shuffle, uint64_t total_size,
                                           mxr_error *error);

/** \brief Plans the next epoch of the same part. */
void mxr_itinerary_next_epoch(mxr_itinerary *plan);

/** \brief Turns to another part, or fails and changes nothing. */
MXR_MUST_USE mxr_status mxr_itinerary_move(mxr_itinerary *plan, uint32_t part_index,
                                           uint32_t num_parts, mxr_error *error);

/** \brief Gives the range to read at `position`, which is below `num_ranges`. */
mxr_range mxr_itinerary_range(const mxr_itinerary *plan, uint32_t position);

/** \brief Gives `status`, a failure in the range at `position`, after naming its key if any. */
mxr_status mxr_itinerary_blame(const mxr_itinerary *plan, uint32_t position, mxr_status status,
                               mxr_error *error);

void mxr_itinerary_destroy(mxr_itinerary *plan);

#endif

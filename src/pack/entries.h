/**
 * \file
 * \brief An index as a scan meets it: in order of offset, and a few entries at a time.
 */
#ifndef MXREF_PACK_ENTRIES_H
#define MXREF_PACK_ENTRIES_H

#include "pack/pack.h"

/** The entries of an index. All zeros is no index. */
typedef struct mxr_entries {
    const mxr_record_index *index; /**< Borrowed. */
    struct mxr_entry *sorted;      /**< NULL if the index is in order of offset as it is. */
    size_t count;                  /**< The number of entries. */
    size_t next;                   /**< How many of them have been judged. */
    uint64_t drift; /**< An offset in the file less the same in the index, modulo 2^64. */
} mxr_entries;

/** \brief Orders the entries of a pack. The caller releases `sorted`. */
MXR_MUST_USE mxr_status mxr_entries_init(mxr_entries *entries, const mxr_pack *pack,
                                         mxr_error *error);

/** \brief Gives the entry of a rank, as it is written. Past the last, one at `UINT64_MAX`. */
mxr_pack_place mxr_entry_at(const mxr_entries *entries, size_t rank);

/** \brief Tells where in the file the entry of a rank points. Past the last, `UINT64_MAX`. */
uint64_t mxr_entry_target(const mxr_entries *entries, size_t rank);

/** \brief Finds the first entry yet to be judged that points at `offset` or later. */
size_t mxr_entry_rank(const mxr_entries *entries, uint64_t offset);

/** \brief Tells whether an entry yet to be judged points at `offset`. */
static inline bool mxr_has_entry(const mxr_entries *entries, uint64_t offset) {
    return mxr_entry_target(entries, mxr_entry_rank(entries, offset)) == offset;
}

/**
 * \brief Judges the entries up to the rank `stop`. Only those that point at `start` are right.
 *
 * One that points elsewhere has the cause `astray`, which `why` puts in words.
 */
MXR_MUST_USE mxr_status mxr_judge_entries(mxr_entries *entries, const mxr_pack_visitor *visitor,
                                          uint64_t start, size_t stop, mxr_pack_cause astray,
                                          const char *why, mxr_error *error);

#endif

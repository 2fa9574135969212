/**
 * \file
 * \brief How an index is filled, from its text or from the records, and how a message names a key.
 */
#ifndef MXREF_RECORDIO_INDEX_BUILDER_H
#define MXREF_RECORDIO_INDEX_BUILDER_H

#include <mxref/record_index.h>

/** \brief Calls mxr_index_add() for each entry that `input` holds. */
typedef mxr_status mxr_index_filler(mxr_record_index *index, void *input, mxr_error *error);

/** \brief Makes an empty index, lets `fill` add the entries, and prepares it for lookups. */
MXR_MUST_USE mxr_status mxr_index_create(mxr_index_filler *fill, void *input,
                                         const mxr_allocator *allocator, mxr_record_index **index,
                                         mxr_error *error);

/** \brief Appends an entry. Only a filler may call this. */
MXR_MUST_USE mxr_status mxr_index_add(mxr_record_index *index, int64_t key, uint64_t offset,
                                      mxr_error *error);

/** \brief Puts a key before the message of a failure to read its record, and gives `status`. */
mxr_status mxr_blame_key(int64_t key, mxr_status status, mxr_error *error);

#endif

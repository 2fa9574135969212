/**
 * \file
 * \brief What an index and a data set need of a reader, beyond its public calls.
 */
#ifndef MXREF_RECORDIO_READER_FILE_H
#define MXREF_RECORDIO_READER_FILE_H

#include <mxref/recordio_reader.h>

#include "io/file.h"

/** \brief Gives the open file of a reader that was opened by path. */
const mxr_file *mxr_recordio_reader_file(const mxr_recordio_reader *reader);

/**
 * \brief Does what mxr_recordio_reader_read_at() does, with a guess of where the record ends.
 *
 * The next entry of an index is such a guess. A right one saves a read or shortens it, and a wrong
 * one, such as 0, changes no result.
 */
MXR_MUST_USE mxr_status mxr_read_up_to(const mxr_recordio_reader *reader, uint64_t offset,
                                       uint64_t likely_end, void *buffer, size_t capacity,
                                       size_t *size, uint64_t *end, mxr_error *error);

#endif

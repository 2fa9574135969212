/**
 * \file
 * \brief The bytes behind a reader, for the one job that reads a file backwards.
 */
#ifndef MXREF_RECORDIO_READER_FILE_H
#define MXREF_RECORDIO_READER_FILE_H

#include <mxref/recordio_reader.h>

#include "io/file.h"

/** \brief Gives the open file of a reader that was opened by path. */
const mxr_file *mxr_recordio_reader_file(const mxr_recordio_reader *reader);

#endif

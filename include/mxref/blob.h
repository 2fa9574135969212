/**
 * \file
 * \ingroup input_split
 * \brief A borrowed run of bytes: dmlc's `InputSplit::Blob`.
 */
#ifndef MXREF_BLOB_H
#define MXREF_BLOB_H

#include <stddef.h>

/** \addtogroup input_split
 * @{ */

/** The most bytes in a record or a line of text: what a RecordIO length field can say. */
#define MXR_RECORD_MAX_SIZE 0x1fffffffu

/**
 * \brief Bytes that belong to someone else.
 *
 * The call that fills a blob says how long the bytes live. No NUL follows them, and they have no
 * particular alignment.
 */
typedef struct mxr_blob {
    const void *data; /**< The first byte; never NULL in a blob that the library has filled. */
    size_t size;      /**< How many bytes there are; may be 0. */
} mxr_blob;

/** @} */

#endif

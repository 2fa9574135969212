/**
 * \file
 * \ingroup core
 * \brief How a call says that it failed, and why.
 *
 * The library never aborts, never prints and keeps no mutable global. A call that can fail returns
 * an #mxr_status for the program and fills an optional #mxr_error for the person. A failure leaves
 * the call's outputs as they were, or a reader in a failed state that its header describes.
 *
 * Pointer arguments must not be NULL unless their description allows it.
 */
#ifndef MXREF_STATUS_H
#define MXREF_STATUS_H

#include <mxref/api.h>

MXR_BEGIN_DECLS

/** \addtogroup core
 * @{ */

/** The outcome of a call. Every value after #MXR_END is a failure. */
typedef enum mxr_status {
    MXR_OK = 0,           /**< The call did its work. */
    MXR_END,              /**< A reader has delivered everything, and its input ended cleanly. */
    MXR_INVALID_ARGUMENT, /**< The request makes no sense, whatever the data. */
    MXR_OUT_OF_RANGE,     /**< An index or a value does not fit, or a stated limit is passed. */
    MXR_SYNTAX,           /**< Text does not follow its grammar. */
    MXR_OVERFLOW,         /**< A computed size does not fit its type. */
    MXR_NOT_FOUND,        /**< A named file, key or data set does not exist. */
    MXR_CORRUPT,          /**< Stored data breaks its format. */
    MXR_TRUNCATED,        /**< Stored data is sound as far as it goes, but stops short. */
    MXR_IO,               /**< The system could not open, read or write a file. */
    MXR_NO_MEMORY         /**< The allocator refused. */
} mxr_status;

/** The room for a message, with its NUL. A longer one loses its middle, not its cause. */
#define MXR_ERROR_MESSAGE_CAPACITY 1024

/**
 * \brief The story of a failure.
 *
 * It owns no memory, so it can report a lack of memory and needs neither set-up nor clean-up. A
 * call writes it only when it fails. Give each thread its own.
 */
typedef struct mxr_error {
    /** What the failed call returned. */
    mxr_status status;
    /** The cause; for bad data also the file, and the offset or line. Always NUL-terminated. */
    char message[MXR_ERROR_MESSAGE_CAPACITY];
} mxr_error;

/**
 * \brief Names a status as the spec and the driver protocol do, for instance `out_of_range`.
 *
 * Safe from any thread.
 *
 * \return A string that lives as long as the program; `unknown` for a value that is no status.
 */
MXR_API const char *mxr_status_name(mxr_status status);

/** @} */

MXR_END_DECLS

#endif

/**
 * \file
 * \ingroup core
 * \brief A place in the middle of an epoch, small enough for any checkpoint.
 */
#ifndef MXREF_POSITION_H
#define MXREF_POSITION_H

#include <stdint.h>

/** \addtogroup core
 * @{ */

/** The bytes in a position, however large the input. */
#define MXR_POSITION_SIZE 256

/**
 * \brief Where a split or a loader stands: its epoch, its order and its next record.
 *
 * It is a plain value that owns nothing. Write its bytes to a file as they are: they mean the same
 * in another process and on another platform. A reader that restores it goes on exactly as the one
 * that saved it would have, in later epochs too.
 *
 * A position fits only a reader with the same part, seed and options, on input of the same sizes.
 * Any other reader refuses it, and so does every reader if a byte of it has changed. Paths play no
 * part, so a job can resume on a copy of its data.
 */
typedef struct mxr_position {
    uint8_t bytes[MXR_POSITION_SIZE]; /**< Private. */
} mxr_position;

/** @} */

#endif

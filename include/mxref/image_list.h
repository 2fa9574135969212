/**
 * \file
 * \ingroup packs
 * \brief Reads a `.lst` file: the ids, labels and paths from which a pack is made.
 */
#ifndef MXREF_IMAGE_LIST_H
#define MXREF_IMAGE_LIST_H

#include <mxref/allocator.h>
#include <mxref/api.h>
#include <mxref/byte_source.h>
#include <mxref/image_record.h>
#include <mxref/status.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup packs
 * @{ */

/** The most bytes in a line of a list, without its terminator. */
#define MXR_LIST_MAX_LINE_SIZE 0x100000u

/** One row of a list. */
typedef struct mxr_image_list_row {
    /**
     * Ready for mxr_image_record_pack(). `labels` always holds the labels; a single one is also in
     * `label`, with `num_labels` 0, as `im2rec` stores it. The id is at most `INT64_MAX`.
     */
    mxr_image_header header;
    const char *path; /**< As the list spells it, without quotes; never empty. */
    uint64_t line;    /**< The number that an editor shows. */
} mxr_image_list_row;

/**
 * \brief Receives one row from mxr_image_list_read().
 * \param context The pointer that was passed along with this function.
 * \param row Valid, with all that it points to, only during the call.
 * \param[out] error The one that the reading was given; may be NULL.
 * \return #MXR_OK to go on. Any other status ends the reading and becomes its result.
 */
typedef mxr_status mxr_image_list_visitor(void *context, const mxr_image_list_row *row,
                                          mxr_error *error);

/**
 * \brief Reads a list row by row, as `im2rec` wrote it or as an editor or a spreadsheet saved it.
 *
 * It holds one line at a time, shares no state and is safe from any thread.
 *
 * \snippet pack.c list
 *
 * \param path A plain path.
 * \param source NULL for the operating system.
 * \param allocator NULL for the C library.
 * \param visit Called for each row, up to the first error.
 * \param context Passed to `visit`.
 * \param[out] error May be NULL. The message names the file and the line.
 * \retval MXR_OK Every row was visited; there may have been none.
 * \retval MXR_SYNTAX A line is not an id, labels and a path, or can be read in two ways.
 * \retval MXR_OUT_OF_RANGE An id or a label cannot be stored, or a line is longer than
 *                          #MXR_LIST_MAX_LINE_SIZE.
 * \retval MXR_INVALID_ARGUMENT The path is not a regular file, or `MXREF_SIMD` is unknown.
 * \retval MXR_NOT_FOUND There is no such file.
 * \retval MXR_CORRUPT It is compressed.
 * \retval MXR_TRUNCATED The file shrank while it was read.
 * \retval MXR_IO It cannot be opened or read.
 * \retval MXR_NO_MEMORY An allocation failed.
 * \return Or the status with which `visit` ended the reading.
 */
MXR_API MXR_MUST_USE mxr_status mxr_image_list_read(const char *path, const mxr_byte_source *source,
                                                    const mxr_allocator *allocator,
                                                    mxr_image_list_visitor *visit, void *context,
                                                    mxr_error *error);

/** @} */

MXR_END_DECLS

#endif

/**
 * \file
 * \ingroup data_batch
 * \brief Loaders over arrays in memory, CSV files and image records.
 *
 * Each borrows its input, which must outlive the loader and be left alone while the loader is in
 * use. A split is read from where it stands, and rewound with mxr_input_split_before_first().
 */
#ifndef MXREF_BATCH_SOURCES_H
#define MXREF_BATCH_SOURCES_H

#include <mxref/batch_loader.h>
#include <mxref/csv_source.h>
#include <mxref/input_split.h>

MXR_BEGIN_DECLS

/** \addtogroup data_batch
 * @{ */

/** Rows in memory, along the first axis of each array. A row's index is its position. */
typedef struct mxr_array_source {
    mxr_ndarray_view data;  /**< The examples. The elements are borrowed, the shape is copied. */
    mxr_ndarray_view label; /**< Their labels; with a NULL shape, each is a float32 zero. */
    uint64_t reserved[8];   /**< Zeros: \ref growth "room to grow". */
} mxr_array_source;

/**
 * \brief Makes a loader over arrays in memory.
 *
 * \snippet data_batch.c arrays
 *
 * \param config How to gather rows; copied.
 * \param source Its elements are borrowed: they must outlive the loader, and stay unchanged.
 * \param[out] loader Receives a loader for mxr_batch_loader_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_INVALID_ARGUMENT An array has no axis, or the two differ in their number of rows.
 * \return Otherwise as mxr_batch_loader_create().
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_create_from_arrays(const mxr_batch_config *config,
                                                                    const mxr_array_source *source,
                                                                    mxr_batch_loader **loader,
                                                                    mxr_error *error);

/**
 * \brief Image records whose payload is raw pixels, not JPEG. A row's index is its record's `id`.
 *
 * A face set's metadata gives no row. If one label is asked for, it is a face's identity.
 */
typedef struct mxr_image_source {
    /** What a row looks like. The label shape must hold as many labels as each record has. */
    mxr_row_format format;
    /** A RecordIO split, indexed or not, shuffled or not. */
    mxr_input_split *split;
    /** The payload's elements: #MXR_UINT8, which is converted without scaling, or the data type. */
    mxr_dtype payload_type;
    uint64_t reserved[8]; /**< Zeros: \ref growth "room to grow". */
} mxr_image_source;

/**
 * \brief Makes a loader over image records.
 *
 * Its mxr_batch_loader_next() fails as the split does. It also gives #MXR_CORRUPT for a record
 * whose labels or payload do not match the format, and #MXR_OUT_OF_RANGE for an id or a label that
 * its type cannot hold. The message names the file and the offset.
 *
 * \param config How to gather rows; copied.
 * \param source Copied. Its split is borrowed, and must outlive the loader.
 * \param[out] loader Receives a loader for mxr_batch_loader_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_INVALID_ARGUMENT The split is missing or reads text, the data type is #MXR_INT8, or
 * the payload type is neither of the two allowed.
 * \return Otherwise as mxr_batch_loader_create().
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_create_from_images(const mxr_batch_config *config,
                                                                    const mxr_image_source *source,
                                                                    mxr_batch_loader **loader,
                                                                    mxr_error *error);

/** @} */

MXR_END_DECLS

#endif

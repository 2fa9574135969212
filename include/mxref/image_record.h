/**
 * \file
 * \ingroup recordio
 * \brief The header that MXNet puts before an image: `IRHeader`, `pack` and `unpack`.
 *
 * These functions keep no state and are safe from any thread.
 */
#ifndef MXREF_IMAGE_RECORD_H
#define MXREF_IMAGE_RECORD_H

#include <mxref/api.h>
#include <mxref/blob.h>
#include <mxref/status.h>
#include <stddef.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup recordio
 * @{ */

/** The size of the header without its list of labels. */
#define MXR_IMAGE_HEADER_SIZE 24u

/** 2^24: up to this magnitude, float32 holds every whole number. */
#define MXR_IMAGE_MAX_SAFE_LABEL 16777216

/**
 * \brief What to pack. It owns nothing, and is only read.
 *
 * Labels are `double`, so that one which float32 would change can be noticed.
 */
typedef struct mxr_image_header {
    double label;         /**< The label, if `num_labels` is 0. */
    const double *labels; /**< Otherwise, a list of labels. */
    size_t num_labels;    /**< The length of `labels`; it becomes the header's flag. */
    uint64_t id;          /**< The image's number; `im2rec` uses it as the key too. */
    uint64_t id2;         /**< A second number, nearly always 0. */
} mxr_image_header;

/** An unpacked record. It points into the record's bytes and lives as long as they do. */
typedef struct mxr_image_record {
    uint32_t flag;           /**< 0 for a scalar label, else the length of the list. */
    uint32_t num_labels;     /**< 1 for a scalar label, else `flag`. */
    const void *label_bytes; /**< The labels as stored; read them with mxr_image_record_label(). */
    uint64_t id;             /**< The image's number. */
    uint64_t id2;            /**< The second number. */
    mxr_blob payload;        /**< The image, still encoded; may be empty. */
} mxr_image_record;

/**
 * \brief Measures the record that mxr_image_record_pack() would make.
 * \param header The header; only its number of labels matters.
 * \param payload_size The size of the image.
 * \param[out] size Receives the size of header, labels and payload together.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK `*size` is set.
 * \retval MXR_OUT_OF_RANGE It would be above #MXR_RECORD_MAX_SIZE.
 */
MXR_API MXR_MUST_USE mxr_status mxr_image_record_size(const mxr_image_header *header,
                                                      size_t payload_size, size_t *size,
                                                      mxr_error *error);

/**
 * \brief Makes a record of a header and an image.
 *
 * With an empty payload it writes the header alone, after which the caller may put the image.
 * Two labels with no payload are a range of keys in a face set's metadata, and those are rounded
 * where a class would be refused.
 *
 * \snippet recordio.c write
 *
 * \param header The labels and ids.
 * \param payload The image; its `data` may be NULL if it is empty. Must not overlap `record`.
 * \param[out] record Receives as many bytes as mxr_image_record_size() gives.
 * \param capacity The size of `record`.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The record is complete.
 * \retval MXR_OUT_OF_RANGE A label above #MXR_IMAGE_MAX_SAFE_LABEL is not exactly a float32, or
 *                          the record would be above #MXR_RECORD_MAX_SIZE.
 * \retval MXR_INVALID_ARGUMENT `capacity` is too small.
 */
MXR_API MXR_MUST_USE mxr_status mxr_image_record_pack(const mxr_image_header *header,
                                                      mxr_blob payload, void *record,
                                                      size_t capacity, mxr_error *error);

/**
 * \brief Finds the labels, ids and image in a record, copying nothing.
 *
 * The header has no signature, so success does not prove that the record is an image record.
 *
 * \param record The bytes of one record.
 * \param[out] image Receives the parts.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK `*image` is set.
 * \retval MXR_CORRUPT The record is too short for a header, or for the labels that it announces.
 */
MXR_API MXR_MUST_USE mxr_status mxr_image_record_unpack(mxr_blob record, mxr_image_record *image,
                                                        mxr_error *error);

/**
 * \brief Decodes one label, which is stored little-endian and perhaps unaligned.
 * \param image An unpacked record.
 * \param position Which label, counted from 0.
 * \return The label, or NaN if `position` is not below mxr_image_record::num_labels.
 */
MXR_API float mxr_image_record_label(const mxr_image_record *image, size_t position);

/** @} */

MXR_END_DECLS

#endif

/**
 * \file
 * \brief Rows from image records with raw payloads.
 *
 * A record says how many labels it has, but nothing about its payload except the length. That
 * length is therefore held to the format exactly: a JPEG, a payload-free metadata record or a
 * picture of another size is refused, never cropped or padded into something that would train.
 *
 * With the data shape (1,28,28), a record of 808 bytes is a 24-byte header and 784 pixels.
 */
#include <mxref/batch_sources.h>
#include <mxref/image_record.h>

#include "batch/loader.h"
#include "core/fail.h"
#include "sources/elements.h"
#include "split/inside.h"

#include <inttypes.h>
#include <math.h>

static mxr_status check(const void *state, mxr_error *error) {
    const mxr_image_source *source = state;
    if (!source->split || mxr_input_split_type(source->split) == MXR_SPLIT_TEXT)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "image records need a RecordIO split");
    if (source->payload_type != MXR_UINT8 && source->payload_type != source->format.data_type)
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "the payload type must be uint8 or the data type");
    if (source->format.data_type == MXR_INT8)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "raw image records cannot be read as int8");
    return MXR_OK;
}

/** The comparisons are written so that a NaN fails them. */
static bool store_label(void *labels, mxr_dtype dtype, size_t position, float label) {
    if (mxr_dtype_is_float(dtype)) {
        mxr_store_real(labels, dtype, position, label);
        return true;
    }
    return fabsf(label) < 0x1p64f && truncf(label) == label &&
           mxr_store_whole(labels, dtype, position, label < 0, (uint64_t)fabsf(label));
}

/**
 * \brief Checks a record against the format, and writes it into a row.
 * \meets{BATCH-IMAGES}
 */
static mxr_status decode(mxr_blob record, mxr_dtype payload_type, const mxr_row_layout *layout,
                         mxr_row *row, mxr_error *cause) {
    mxr_image_record image;
    MXR_TRY(mxr_image_record_unpack(record, &image, cause));
    if (image.num_labels != layout->label.count)
        return mxr_fail(cause, MXR_CORRUPT, "%" PRIu32 " labels, where the label shape has %zu",
                        image.num_labels, layout->label.count);
    size_t needed = layout->data.count * mxr_dtype_size(payload_type);
    if (image.payload.size != needed)
        return mxr_fail(cause, MXR_CORRUPT,
                        "a payload of %zu bytes, where the data shape and payload type need %zu",
                        image.payload.size, needed);
    if (image.id > INT64_MAX)
        return mxr_fail(cause, MXR_OUT_OF_RANGE, "the id %" PRIu64 " is past 2^63 - 1", image.id);

    for (size_t i = 0; i < layout->label.count; i++)
        if (!store_label(row->label, layout->label.dtype, i, mxr_image_record_label(&image, i)))
            return mxr_fail(cause, MXR_OUT_OF_RANGE,
                            "label %zu is not a whole number that the label type holds", i + 1);
    if (payload_type == MXR_UINT8)
        mxr_store_bytes(row->data, layout->data.dtype, image.payload.data, layout->data.count);
    else
        mxr_store_little_endian(row->data, payload_type, image.payload.data, layout->data.count);
    row->index = (int64_t)image.id;
    return MXR_OK;
}

static mxr_status next(void *state, const mxr_row_layout *layout, mxr_row *row, mxr_error *error) {
    const mxr_image_source *source = state;
    mxr_blob record;
    MXR_TRY(mxr_input_split_next_record(source->split, &record, error));

    mxr_error cause;
    mxr_status status = decode(record, source->payload_type, layout, row, &cause);
    if (status == MXR_OK) return MXR_OK;
    mxr_record_location where = mxr_input_split_location(source->split);
    return mxr_fail(error, status, "%s: offset %" PRIu64 ": %s", where.path, where.offset,
                    cause.message);
}

static mxr_status start_again(void *state, mxr_error *error) {
    (void)error;
    mxr_input_split_before_first(((const mxr_image_source *)state)->split);
    return MXR_OK;
}

static void save(const void *state, mxr_bookmark *mark) {
    mxr_split_save(((const mxr_image_source *)state)->split, mark);
}

static void restore(void *state, mxr_bookmark *mark) {
    mxr_split_restore(((const mxr_image_source *)state)->split, mark);
}

mxr_status mxr_batch_loader_create_from_images(const mxr_batch_config *config,
                                               const mxr_image_source *source,
                                               mxr_batch_loader **loader, mxr_error *error) {
    static const mxr_source_kind kind = {.state_size = sizeof *source,
                                         .check = check,
                                         .next = next,
                                         .rewind = start_again,
                                         .save = save,
                                         .restore = restore};
    return mxr_batch_loader_assemble(config, &source->format, &kind, source, loader, error);
}

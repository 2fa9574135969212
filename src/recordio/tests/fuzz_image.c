/**
 * \file
 * \brief Image headers: a record unpacks exactly if it has room for its labels, packing it again
 * loses nothing, and a large label is kept exactly or refused.
 */
#include "io/tests/fuzz.h"

#include "core/bytes.h"

#include <math.h>

static bool is_same_label(double left, double right) {
    return left == right || (isnan(left) && isnan(right));
}

static void check_repacking(const mxr_image_record *image, size_t size) {
    double *labels = malloc(image->num_labels * sizeof *labels);
    for (size_t i = 0; i < image->num_labels; i++)
        labels[i] = mxr_image_record_label(image, i);
    mxr_image_header header = {mxr_image_record_label(image, 0), labels, image->flag, image->id,
                               image->id2};
    void *record = malloc(size);
    mxr_image_record again;
    CHECK_STATUS(mxr_image_record_pack(&header, image->payload, record, size - 1, NULL),
                 MXR_INVALID_ARGUMENT);
    CHECK_OK(mxr_image_record_pack(&header, image->payload, record, size, NULL));
    CHECK_OK(mxr_image_record_unpack((mxr_blob){record, size}, &again, NULL));
    CHECK(again.flag == image->flag && again.id == image->id && again.id2 == image->id2);
    CHECK(again.payload.size == image->payload.size);
    CHECK(memcmp(again.payload.data, image->payload.data, again.payload.size) == 0);
    for (size_t i = 0; i < image->num_labels; i++)
        CHECK(is_same_label(mxr_image_record_label(&again, i), labels[i]));
    free(record);
    free(labels);
}

static void check_label(double label) {
    uint8_t record[MXR_IMAGE_HEADER_SIZE];
    mxr_image_record image;
    bool would_change = fabs(label) > MXR_IMAGE_MAX_SAFE_LABEL && (float)label != label;
    CHECK_STATUS(mxr_image_record_pack(&(mxr_image_header){.label = label}, (mxr_blob){0}, record,
                                       sizeof record, NULL),
                 would_change ? MXR_OUT_OF_RANGE : MXR_OK);
    if (would_change) return;
    CHECK_OK(mxr_image_record_unpack((mxr_blob){record, sizeof record}, &image, NULL));
    CHECK(is_same_label(mxr_image_record_label(&image, 0), (float)label));
}

static void check_laws(const uint8_t *dials, mxr_blob input) {
    double label;
    memcpy(&label, dials, sizeof label);
    check_label(label);

    uint64_t header_size = MXR_IMAGE_HEADER_SIZE;
    if (input.size >= header_size) header_size += 4 * (uint64_t)mxr_load_u32(input.data);
    mxr_image_record image;
    mxr_error error;
    CHECK_STATUS(mxr_image_record_unpack(input, &image, &error),
                 input.size < header_size ? MXR_CORRUPT : MXR_OK);
    if (input.size < header_size) return;
    CHECK(image.payload.data == (const char *)input.data + header_size);
    CHECK(image.payload.size == input.size - header_size);
    check_repacking(&image, input.size);
}

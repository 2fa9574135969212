/**
 * \file
 * \brief Batches from arrays in memory, and from a source of one's own.
 */
#undef NDEBUG
#include <mxref/mxref.h>

#include <assert.h>
#include <stdio.h>

static int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 1;
}

/** Reads two epochs of the labels 1 to 8. */
static int score(mxr_batch_loader *loader) {
    mxr_error error;
    //! [epochs]
    for (int epoch = 0; epoch < 2; epoch++) {
        const mxr_data_batch *batch;
        mxr_status status;
        float total = 0;
        while ((status = mxr_batch_loader_next(loader, &batch, &error)) == MXR_OK) {
            const float *labels = batch->label.data;
            for (size_t row = 0; row < batch->size - batch->pad_num; row++) /* not the filler */
                total += labels[row];
        }
        if (status != MXR_END) return fail(error.message);
        assert(total == 36);
        if (mxr_batch_loader_before_first(loader, &error) != MXR_OK) return fail(error.message);
    }
    //! [epochs]
    mxr_batch_loader_destroy(loader);
    return 0;
}

static int from_arrays(void) {
    mxr_error error;
    //! [arrays]
    const float points[8][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}, {2, 0}, {2, 1}, {3, 0}, {3, 1}};
    const float labels[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    mxr_shape points_shape = MXR_SHAPE_INIT(8, 2), labels_shape = MXR_SHAPE_INIT(8);
    mxr_array_source source = {.data = {points, &points_shape, MXR_FLOAT32},
                               .label = {labels, &labels_shape, MXR_FLOAT32}};

    mxr_batch_config config = {.batch_size = 5}; /* five rows, then three and two of filler */
    mxr_batch_loader *loader;
    if (mxr_batch_loader_create_from_arrays(&config, &source, &loader, &error) != MXR_OK)
        return fail(error.message);
    //! [arrays]
    return score(loader);
}

//! [callback]
/* The row's index arrives as its position in the pass, so this source needs no state. */
static mxr_status next_square(void *context, mxr_row *row, mxr_error *error) {
    (void)context, (void)error;
    if (row->index == 8) return MXR_END;
    float root = (float)row->index + 1;
    *(float *)row->data = root * root;
    *(float *)row->label = root;
    return MXR_OK;
}

static mxr_status rewind_squares(void *context, mxr_error *error) {
    (void)context, (void)error;
    return MXR_OK;
}

static int from_callback(void) {
    mxr_row_source source = {.next = next_square, .rewind = rewind_squares};
    mxr_batch_config config = {.batch_size = 3};
    mxr_batch_loader *loader;
    mxr_error error;
    if (mxr_batch_loader_create(&config, &source, &loader, &error) != MXR_OK)
        return fail(error.message);
    return score(loader);
}
//! [callback]

int main(void) {
    return from_arrays() || from_callback();
}

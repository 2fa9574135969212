/**
 * \file
 * \brief CSV: the rows, their numbers and the line that stops them depend neither on how the text
 * was saved nor on the workers and the batch size; and a number has the value that the C library
 * gives it.
 */
#include "io/tests/fuzz.h"

#include <math.h>

/** \brief Logs the rows of the parts in turn, up to the first that fails. */
static mxr_status note_rows(mxr_buffer *log, mxr_blob text, mxr_csv_source csv, uint32_t num_parts,
                            size_t longest_read, size_t batch_size) {
    fake_tree tree = {(fake_node[]){{"a", text}, {0}}, .longest_read = longest_read};
    mxr_byte_source source = tree_source(&tree);
    mxr_batch_loader *loader;
    CHECK_OK(mxr_input_split_create(
        &(mxr_split_config){.uri = "a", .num_parts = 1, .source = &source}, &csv.split, NULL));
    CHECK_OK(mxr_batch_loader_create_from_csv(&(mxr_batch_config){.batch_size = batch_size}, &csv,
                                              &loader, NULL));
    mxr_status status = MXR_END;
    int64_t row = 0;
    for (uint32_t part = 0; part < num_parts && status == MXR_END; part++) {
        CHECK_OK(mxr_input_split_reset_partition(csv.split, part, num_parts, NULL));
        CHECK_OK(mxr_batch_loader_before_first(loader, NULL));
        const mxr_data_batch *batch;
        while ((status = mxr_batch_loader_next(loader, &batch, NULL)) == MXR_OK)
            for (size_t i = 0; i < batch_size - batch->pad_num; i++) {
                size_t data = batch->data.num_bytes / batch_size,
                       label = batch->label.num_bytes / batch_size;
                CHECK(batch->index[i] == row++);
                note(log, (const char *)batch->data.data + i * data, data);
                note(log, (const char *)batch->label.data + i * label, label);
            }
    }
    mxr_batch_loader_destroy(loader);
    mxr_input_split_destroy(csv.split);
    CHECK(tree.fuse.held == 0);
    return status;
}

/** Where the whole input is one decimal number, `strtod` and `strtof` are a second opinion. */
static void check_number(mxr_blob input, mxr_dtype type) {
    char *text = strndup(input.data, input.size), *end;
    double wide = strtod(text, &end);
    float narrow = strtof(text, NULL);
    if (end == text + input.size && strspn(text, "0123456789+-.eE") == input.size &&
        input.size <= MXR_CSV_MAX_NUMBER_SIZE) {
        mxr_buffer expected = {0}, rows = {0};
        bool fits = type == MXR_FLOAT64 ? isfinite(wide) : isfinite(narrow);
        if (fits) {
            note(&expected, type == MXR_FLOAT64 ? (void *)&wide : &narrow, mxr_dtype_size(type));
            note(&expected, &(float){0}, sizeof(float));
        }
        CHECK_STATUS(note_rows(&rows, input, (mxr_csv_source){.format.data_type = type}, 1, 0, 1),
                     fits ? MXR_END : MXR_OUT_OF_RANGE);
        CHECK(repeats(&expected, &rows));
        mxr_buffer_destroy(&expected);
    }
    free(text);
}

static void check_laws(const uint8_t *dials, mxr_blob input) {
    if (input.size == 0) return;
    mxr_csv_source csv = {.format = {.data_shape = MXR_SHAPE_INIT(dials[0] % 4 + 1U),
                                     .data_type = (mxr_dtype)(dials[1] % 5),
                                     .label_type = (mxr_dtype)(dials[2] % 5)},
                          .label_columns = (mxr_csv_label_columns)(dials[3] % 3),
                          .decimal_mark = (mxr_decimal_mark)(dials[4] % 3),
                          .header_lines = dials[4] / 64U,
                          .has_no_header = dials[4] / 32 == 1,
                          .delimiter = "\0\0 :"[dials[3] / 64]};
    mxr_buffer rows = {0}, again = {0}, saved = saved_on_windows(input);
    mxr_status status = note_rows(&rows, input, csv, 1, 0, 1);
    /* A bad row takes its batch with it, so only a sound text can be read in larger ones. */
    size_t batch_size = status == MXR_END ? dials[5] / 2 % 8 + 1U : 1;
    CHECK(status == MXR_END || status == MXR_SYNTAX || status == MXR_OUT_OF_RANGE);
    CHECK_STATUS(note_rows(&again, dials[5] % 2 ? blob_of(&saved) : input, csv, dials[6] % 8 + 1U,
                           dials[7], batch_size),
                 status);
    CHECK(repeats(&rows, &again));
    mxr_buffer_destroy(&rows);
    mxr_buffer_destroy(&saved);
    check_number(input, (mxr_dtype)(dials[1] % 2));
}

/**
 * \file
 * \brief Batches from a CSV file as a German spreadsheet saves it.
 */
#undef NDEBUG
#include <mxref/mxref.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static mxr_status load(const char *path, mxr_error *error) {
    //! [load]
    mxr_split_config input = {.uri = path, .type = MXR_SPLIT_TEXT, .num_parts = 1};
    mxr_csv_source source = {.format = {.data_shape = MXR_SHAPE_INIT(2), .label_type = MXR_INT64},
                             .label_columns = MXR_CSV_LABELS_LAST};
    mxr_batch_config config = {.batch_size = 2};
    mxr_batch_loader *loader = NULL;
    const mxr_data_batch *batch;

    mxr_status status = mxr_input_split_create(&input, &source.split, error);
    if (status == MXR_OK)
        status = mxr_batch_loader_create_from_csv(&config, &source, &loader, error);
    if (status == MXR_OK) status = mxr_batch_loader_next(loader, &batch, error);
    if (status == MXR_OK) {
        assert(((const float *)batch->data.data)[1] == 3.5f);
        assert(((const int64_t *)batch->label.data)[1] == 2);
    }
    mxr_batch_loader_destroy(loader); /* before the split that it borrows */
    mxr_input_split_destroy(source.split);
    //! [load]
    return status;
}

int main(void) {
    char path[] = "iris-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    assert(file);
    fputs("\xef\xbb\xbfIris\r\nlength;width;class\r\n5,1;3,5;0\r\n;;\r\n6,3;3,3;2\r\n", file);
    fclose(file);

    mxr_error error;
    mxr_status status = load(path, &error);
    if (status != MXR_OK) fprintf(stderr, "%s\n", error.message);
    unlink(path);
    return status != MXR_OK;
}

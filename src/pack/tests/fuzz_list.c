/**
 * \file
 * \brief Lists: the way a text is saved or read changes nothing, each row can be packed, and a row
 * written out with tabs and quotes reads back.
 */
#include "io/tests/fuzz.h"

#include <inttypes.h>

static mxr_status read_list(mxr_blob text, size_t longest_read, mxr_image_list_visitor *visit,
                            mxr_buffer *log) {
    fake_tree tree = {(fake_node[]){{"a", text}, {0}}, .longest_read = longest_read};
    mxr_byte_source source = tree_source(&tree);
    mxr_error error;
    mxr_status status = mxr_image_list_read("a", &source, NULL, visit, log, &error);
    CHECK(tree.fuse.held == 0);
    return status;
}

static void check_round_trip(mxr_image_list_row row) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fprintf(stream, "%" PRIu64 "\t%.17g\t", row.header.id, row.header.labels[0]);
    for (size_t i = 1; i < row.header.num_labels; i++)
        fprintf(stream, "%.17g\t", row.header.labels[i]);
    fputc('"', stream);
    for (const char *at = row.path; *at; at++)
        fprintf(stream, *at == '"' ? "%c\"" : "%c", *at);
    fputc('"', stream);
    fclose(stream);

    mxr_buffer original = {0}, again = {0};
    row.line = 1;
    CHECK_OK(note_list_row(&original, &row, NULL));
    CHECK_OK(read_list((mxr_blob){text, size}, 0, note_list_row, &again));
    CHECK(repeats(&original, &again));
    mxr_buffer_destroy(&original);
    free(text);
}

static mxr_status check_row(void *log, const mxr_image_list_row *row, mxr_error *error) {
    CHECK(row->header.id <= INT64_MAX && row->header.num_labels != 1 && *row->path);
    size_t size;
    CHECK_OK(mxr_image_record_size(&row->header, 0, &size, NULL));
    void *record = malloc(size);
    CHECK_OK(mxr_image_record_pack(&row->header, (mxr_blob){0}, record, size, NULL));
    free(record);
    check_round_trip(*row);
    return note_list_row(log, row, error);
}

static void check_laws(const uint8_t *dials, mxr_blob input) {
    mxr_buffer rows = {0}, again = {0}, saved = saved_on_windows(input);
    mxr_status status = read_list(input, 0, check_row, &rows);
    CHECK(status == MXR_OK || status == MXR_SYNTAX || status == MXR_OUT_OF_RANGE);
    CHECK_STATUS(read_list(blob_of(&saved), dials[0], note_list_row, &again), status);
    CHECK(repeats(&rows, &again));
    mxr_buffer_destroy(&rows);
    mxr_buffer_destroy(&saved);
}

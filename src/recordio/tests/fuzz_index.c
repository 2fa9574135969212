/**
 * \file
 * \brief Indexes: the way a text is saved or read changes nothing, what is written reads back, and
 * a key finds its last entry.
 */
#include "io/tests/fuzz.h"

static void check_lookup(const mxr_record_index *index, int64_t key) {
    size_t after = mxr_record_index_count(index);
    while (after > 0 && mxr_record_index_keys(index)[after - 1] != key)
        after--;
    uint64_t offset;
    CHECK_STATUS(mxr_record_index_find(index, key, &offset, NULL), after ? MXR_OK : MXR_NOT_FOUND);
    CHECK(!after || offset == mxr_record_index_offsets(index)[after - 1]);
}

static mxr_status note_file(mxr_buffer *log, mxr_buffer text, size_t longest_read) {
    fake_tree tree = {(fake_node[]){{"a", blob_of(&text)}, {0}}, .longest_read = longest_read};
    mxr_byte_source source = tree_source(&tree);
    mxr_record_index *index = NULL;
    mxr_status status = mxr_record_index_load("a", &source, NULL, &index, NULL);
    if (status == MXR_OK) note_index(log, index);
    mxr_record_index_destroy(index);
    mxr_buffer_destroy(&text);
    return status;
}

static void check_laws(const uint8_t *dials, mxr_blob input) {
    mxr_record_index *index = NULL;
    mxr_error error;
    mxr_buffer entries = {0}, again = {0}, written = {0};
    mxr_status status = mxr_record_index_parse(input, NULL, &index, &error);
    CHECK_STATUS(note_file(&again, saved_on_windows(input), dials[0]), status);
    if (status != MXR_OK) {
        CHECK(!index && (status == MXR_SYNTAX || status == MXR_OUT_OF_RANGE));
        return;
    }
    note_index(&entries, index);
    CHECK(repeats(&entries, &again));

    for (size_t i = 0; i < mxr_record_index_count(index); i++) {
        char line[MXR_INDEX_LINE_CAPACITY];
        int64_t key = mxr_record_index_keys(index)[i];
        size_t size = mxr_record_index_format_entry(key, mxr_record_index_offsets(index)[i], line);
        CHECK_OK(mxr_buffer_append(&written, line, size, NULL));
        check_lookup(index, key ^ dials[1]);
    }
    CHECK_OK(note_file(&again, written, 0));
    CHECK(repeats(&entries, &again));
    mxr_buffer_destroy(&entries);
    mxr_record_index_destroy(index);
}

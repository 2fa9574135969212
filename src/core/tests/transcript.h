/**
 * \file
 * \brief A log of all that a scenario delivered, so that two runs can be compared at a stroke.
 */
#ifndef MXREF_TESTS_TRANSCRIPT_H
#define MXREF_TESTS_TRANSCRIPT_H

#include "core/tests/check.h"

#include "core/memory.h"

#include <string.h>

/** \brief Logs a run of bytes with its length, so that `ab`, `c` differs from `a`, `bc`. */
static inline void note(mxr_buffer *log, const void *bytes, size_t size) {
    CHECK_OK(mxr_buffer_append(log, &size, sizeof size, NULL));
    CHECK_OK(mxr_buffer_append(log, bytes, size, NULL));
}

static inline void note_number(mxr_buffer *log, uint64_t number) {
    note(log, &number, sizeof number);
}

/** \brief Logs the records up to the end or a failure, and tells which it was. */
static inline mxr_status note_records(mxr_buffer *log, mxr_input_split *split, mxr_error *error) {
    mxr_blob record;
    mxr_status status;
    while ((status = mxr_input_split_next_record(split, &record, error)) == MXR_OK)
        note(log, record.data, record.size);
    return status;
}

/** \brief Logs a row of a list. It is an #mxr_image_list_visitor. */
static inline mxr_status note_list_row(void *log, const mxr_image_list_row *row, mxr_error *error) {
    (void)error;
    size_t num_labels = row->header.num_labels ? row->header.num_labels : 1;
    note_number(log, row->line);
    note_number(log, row->header.id);
    note(log, row->header.labels, num_labels * sizeof(double));
    note(log, row->path, strlen(row->path));
    return MXR_OK;
}

static inline void note_index(mxr_buffer *log, const mxr_record_index *index) {
    for (size_t i = 0; i < mxr_record_index_count(index); i++) {
        note_number(log, (uint64_t)mxr_record_index_keys(index)[i]);
        note_number(log, mxr_record_index_offsets(index)[i]);
    }
}

static inline bool starts_with(const mxr_buffer *log, const mxr_buffer *start) {
    return start->size <= log->size &&
           (start->size == 0 || memcmp(log->data, start->data, start->size) == 0);
}

/** \brief Tells whether a second run gave the same as the first, and frees its log. */
static inline bool repeats(const mxr_buffer *first, mxr_buffer *second) {
    bool is_same = first->size == second->size && starts_with(first, second);
    mxr_buffer_destroy(second);
    return is_same;
}

#endif

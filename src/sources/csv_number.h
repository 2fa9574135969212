/**
 * \file
 * \brief CSV fields as the elements of an array.
 */
#ifndef MXREF_SOURCES_CSV_NUMBER_H
#define MXREF_SOURCES_CSV_NUMBER_H

#include <mxref/csv_source.h>

#include "sources/csv_fields.h"

/** A run of columns that goes into one half of a row. */
typedef struct mxr_csv_columns {
    void *array;     /**< Where the values go. */
    size_t count;    /**< How many there are. */
    mxr_dtype dtype; /**< Their type. */
    bool is_label;   /**< Whether rounding could turn one class into another. */
} mxr_csv_columns;

/**
 * \brief Tells whether a field is a float with either mark.
 * \param[out] mark Receives the number's mark, if that cannot group thousands. May be NULL.
 */
bool mxr_csv_is_number(mxr_span field, char *mark);

/**
 * \brief Takes a field for each of some columns, and stores its value.
 *
 * `mark` is the file's decimal mark, or 0 for either. On #MXR_SYNTAX or #MXR_OUT_OF_RANGE, `cause`
 * describes the field, counting the `before` that stand to the left of these columns.
 */
MXR_MUST_USE mxr_status mxr_csv_read_columns(mxr_csv_fields *fields, char mark,
                                             const mxr_csv_columns *columns, size_t before,
                                             mxr_error *cause);

/**
 * \brief Reads up to `most` rows, for as long as every field is a plain number, and counts them.
 *
 * `lines` holds whole lines, with their ends, and is left just past the end of the last row read.
 * Each row is the two `runs` from left to right, not both empty; their arrays have room for `most`.
 */
size_t mxr_csv_read_plain_rows(mxr_csv_fields *lines, char mark, const mxr_csv_columns runs[2],
                               size_t most);

#endif

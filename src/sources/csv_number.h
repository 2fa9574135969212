/**
 * \file
 * \brief A CSV field as an element of an array.
 */
#ifndef MXREF_SOURCES_CSV_NUMBER_H
#define MXREF_SOURCES_CSV_NUMBER_H

#include "sources/csv_fields.h"

/** What decides the meaning of a field, besides its text. */
typedef struct mxr_csv_context {
    mxr_dtype dtype;       /**< The type to store. */
    bool is_label;         /**< Whether rounding could turn one class into another. */
    mxr_decimal_mark mark; /**< The caller's choice. */
    bool point_may_group;  /**< Whether its line comes from where points group thousands. */
} mxr_csv_context;

/**
 * \brief Stores a field's value at a position of an array.
 *
 * It fails with #MXR_SYNTAX or #MXR_OUT_OF_RANGE. The message in `cause` is then the end of a
 * sentence about the field, such as "is not a number".
 */
MXR_MUST_USE mxr_status mxr_csv_store_number(mxr_span field, const mxr_csv_context *context,
                                             void *array, size_t position, mxr_error *cause);

/**
 * \brief Takes and stores fields for as long as they are short, plain numbers.
 *
 * It does faster what mxr_csv_take_field() and mxr_csv_store_number() would, for the positions from
 * `first` up to at most `count`, and returns the position at which it stopped.
 */
size_t mxr_csv_store_plain(mxr_csv_fields *fields, const mxr_csv_context *context, void *array,
                           size_t first, size_t count);

#endif

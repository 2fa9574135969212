/**
 * \file
 * \brief A CSV line as a sequence of fields.
 */
#ifndef MXREF_SOURCES_CSV_FIELDS_H
#define MXREF_SOURCES_CSV_FIELDS_H

#include <mxref/batch_sources.h>

/** Bytes of a line, from `begin` up to but not including `end`. */
typedef struct mxr_span {
    const char *begin; /**< The first byte. */
    const char *end;   /**< Just past the last. */
} mxr_span;

/** The fields of a line that are still to be read. A copy reads them again. */
typedef struct mxr_csv_fields {
    mxr_span rest;  /**< From the start of the next field to the end of the line. */
    char separator; /**< A space stands for any run of blanks. */
} mxr_csv_fields;

/** \brief Finds a line's separator. The result borrows the line. */
mxr_csv_fields mxr_csv_fields_of(mxr_blob line, mxr_decimal_mark mark);

/** \brief Takes the next field, without blanks and quotes. After the last come empty ones. */
mxr_span mxr_csv_take_field(mxr_csv_fields *fields);

/** \brief Counts the fields up to the last one that is not empty; 0 is an empty row. */
size_t mxr_csv_count_fields(mxr_csv_fields fields);

/** \brief Tells whether some comma of a line is no separator. */
bool mxr_csv_has_comma_in_field(mxr_csv_fields fields);

/** \brief Tells whether a line that is not empty reads as a title or a header; 0 is no width. */
bool mxr_csv_is_caption(mxr_csv_fields fields, size_t width);

/** \brief Compares with a lower-case word, ignoring the case of ASCII letters and no others. */
bool mxr_span_is_word(mxr_span text, const char *word);

/** \brief Passes one `+` or `-`, if the text starts with it. */
static inline mxr_span mxr_span_unsigned(mxr_span text) {
    if (text.begin < text.end && (*text.begin == '+' || *text.begin == '-')) text.begin++;
    return text;
}

#endif

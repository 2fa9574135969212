/**
 * \file
 * \ingroup data_batch
 * \brief Loaders over arrays in memory, CSV files and image records.
 *
 * Each borrows its input, which must outlive the loader and be left alone while the loader is in
 * use. A split is read from where it stands, and rewound with mxr_input_split_before_first().
 */
#ifndef MXREF_BATCH_SOURCES_H
#define MXREF_BATCH_SOURCES_H

#include <mxref/batch_loader.h>
#include <mxref/input_split.h>

MXR_BEGIN_DECLS

/** \addtogroup data_batch
 * @{ */

/** Rows in memory, along the first axis of each array. A row's index is its position. */
typedef struct mxr_array_source {
    mxr_ndarray_view data;  /**< The examples. The elements are borrowed, the shape is copied. */
    mxr_ndarray_view label; /**< Their labels; with a NULL shape, each is a float32 zero. */
    uint64_t reserved[8];   /**< Zeros: \ref growth "room to grow". */
} mxr_array_source;

/**
 * \brief Makes a loader over arrays in memory.
 *
 * \snippet data_batch.c arrays
 *
 * \param config How to gather rows; copied.
 * \param source Its elements are borrowed: they must outlive the loader, and stay unchanged.
 * \param[out] loader Receives a loader for mxr_batch_loader_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_INVALID_ARGUMENT An array has no axis, or the two differ in their number of rows.
 * \return Otherwise as mxr_batch_loader_create().
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_create_from_arrays(const mxr_batch_config *config,
                                                                    const mxr_array_source *source,
                                                                    mxr_batch_loader **loader,
                                                                    mxr_error *error);

/** Image records whose payload is raw pixels, not JPEG. A row's index is its record's `id`. */
typedef struct mxr_image_source {
    /** What a row looks like. The label shape must hold as many labels as each record has. */
    mxr_row_format format;
    /** A RecordIO split, indexed or not, shuffled or not. */
    mxr_input_split *split;
    /** The payload's elements: #MXR_UINT8, which is converted without scaling, or the data type. */
    mxr_dtype payload_type;
    uint64_t reserved[8]; /**< Zeros: \ref growth "room to grow". */
} mxr_image_source;

/**
 * \brief Makes a loader over image records.
 *
 * Its mxr_batch_loader_next() fails as the split does. It also gives #MXR_CORRUPT for a record
 * whose labels or payload do not match the format, and #MXR_OUT_OF_RANGE for an id or a label that
 * its type cannot hold. The message names the file and the offset.
 *
 * \param config How to gather rows; copied.
 * \param source Copied. Its split is borrowed, and must outlive the loader.
 * \param[out] loader Receives a loader for mxr_batch_loader_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_INVALID_ARGUMENT The split is missing or reads text, or the payload type is neither
 * of the two allowed.
 * \return Otherwise as mxr_batch_loader_create().
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_create_from_images(const mxr_batch_config *config,
                                                                    const mxr_image_source *source,
                                                                    mxr_batch_loader **loader,
                                                                    mxr_error *error);

/** The longest number in a CSV file, in bytes. No `double` needs over 767 digits to be exact. */
#define MXR_CSV_MAX_NUMBER_SIZE 1024

/** Titles and headers are skipped only if the first row is among this many lines of its file. */
#define MXR_CSV_MAX_HEAD_LINES 64

/** Which values of a CSV line are its labels. */
typedef enum mxr_csv_label_columns {
    MXR_CSV_LABELS_APART = 0, /**< None: the labels are in a second split, or are zeros. */
    MXR_CSV_LABELS_FIRST,     /**< Those before the data. */
    MXR_CSV_LABELS_LAST       /**< Those after the data. */
} mxr_csv_label_columns;

/** What stands between the whole part of a number and its fraction. */
typedef enum mxr_decimal_mark {
    /** A point or a comma; but `1,234` could mean two things, and is refused. */
    MXR_DECIMAL_EITHER = 0,
    MXR_DECIMAL_POINT, /**< Only `.`. */
    MXR_DECIMAL_COMMA  /**< Only `,`, which then separates fields only if quotes show that it does.
                        */
} mxr_decimal_mark;

/**
 * \brief Lines of numbers. A row's index is its position in the pass.
 *
 * Files are taken as spreadsheets save them: with commas, semicolons, tabs, bars or spaces, with
 * quotes, a byte-order mark, empty rows, and a title or header at the top of each.
 */
typedef struct mxr_csv_source {
    /** What a row looks like. Its sizes say how many values a line must hold. */
    mxr_row_format format;
    /** A text split, shuffled or not. */
    mxr_input_split *split;
    /** Where in the line the labels are. This works for any part and any order. */
    mxr_csv_label_columns label_columns;
    /** Or a second text split with a line of labels for each row; NULL if there is none. */
    mxr_input_split *label_split;
    /** Settles numbers such as `1,234`. */
    mxr_decimal_mark decimal_mark;
    /**
     * How many lines at the top of each file, of labels too, are skipped whatever they hold. Lines
     * with no bytes do not count. Only a header that looks like numbers, as `0,1,2`, needs this.
     */
    uint32_t header_lines;
    uint64_t reserved[8]; /**< Zeros: \ref growth "room to grow". */
} mxr_csv_source;

/**
 * \brief Makes a loader over CSV files.
 *
 * Its mxr_batch_loader_next() fails as the splits do. It also gives #MXR_SYNTAX for a line that is
 * not the right count of numbers, #MXR_OUT_OF_RANGE for a number that its type cannot hold, and
 * #MXR_CORRUPT if data and labels differ in length or have empty rows at different places. The
 * message names the file and, where one is at fault, the line.
 *
 * \snippet csv.c load
 *
 * \param config How to gather rows; copied.
 * \param source Copied. Its splits are borrowed, and must outlive the loader.
 * \param[out] loader Receives a loader for mxr_batch_loader_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_INVALID_ARGUMENT A split is missing or does not read text, or an enum is unknown. Or
 * there is a label split together with label columns, or one that cannot be paired with the data
 * because either is partitioned or shuffled, or because the two are the same object.
 * \return Otherwise as mxr_batch_loader_create().
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_create_from_csv(const mxr_batch_config *config,
                                                                 const mxr_csv_source *source,
                                                                 mxr_batch_loader **loader,
                                                                 mxr_error *error);

/** @} */

MXR_END_DECLS

#endif

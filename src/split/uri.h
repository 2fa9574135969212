/**
 * \file
 * \brief From a URI to the files that it names.
 */
#ifndef MXREF_SPLIT_URI_H
#define MXREF_SPLIT_URI_H

#include <mxref/input_split.h>

#include "split/file_list.h"

/** A pattern that is cheap to compile, spelt so that every C library reads it alike. */
typedef struct mxr_pattern {
    char text[MXR_SPLIT_MAX_PATTERN_SIZE + 1]; /**< Ends with a NUL. */
} mxr_pattern;

/** \brief Appends the files of a URI. It is #MXR_NOT_FOUND if they hold no byte. */
MXR_MUST_USE mxr_status mxr_add_uri(mxr_file_list *list, const char *uri, bool recurse,
                                    mxr_error *error);

/** \brief Appends the files of a directory, sorted. */
MXR_MUST_USE mxr_status mxr_add_directory(mxr_file_list *list, const char *path, bool recurse,
                                          mxr_error *error);

/** \brief Prepares `pattern`, the last component of `item`, or refuses it. */
MXR_MUST_USE mxr_status mxr_check_pattern(const char *item, const char *pattern,
                                          mxr_pattern *portable, mxr_error *error);

/** \brief Appends, sorted, the files that match `pattern`, the last component of `item`. */
MXR_MUST_USE mxr_status mxr_add_matches(mxr_file_list *list, const char *item, const char *pattern,
                                        mxr_error *error);

#endif

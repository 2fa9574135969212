/**
 * \file
 * \brief The files of a split, laid end to end as one range of bytes.
 */
#ifndef MXREF_SPLIT_FILE_LIST_H
#define MXREF_SPLIT_FILE_LIST_H

#include "core/memory.h"
#include "io/file.h"

/** A file that is not empty. */
typedef struct mxr_listed_file {
    char *path;         /**< Owned by the list. */
    mxr_file_info info; /**< As it was when listed. The size is at least 1. */
    uint64_t start;     /**< The global offset of its first byte. */
} mxr_listed_file;

/** Start from `{.source = ..., .entries.allocator = ...}`, and destroy it in any case. */
typedef struct mxr_file_list {
    const mxr_byte_source *source; /**< Never NULL. */
    mxr_buffer entries;            /**< An array of #mxr_listed_file. */
    uint64_t total_size;           /**< The sum of their sizes. */
} mxr_file_list;

/** \brief Appends a regular file, or does nothing if it is empty. */
MXR_MUST_USE mxr_status mxr_file_list_add(mxr_file_list *list, const char *path, mxr_file_info info,
                                          mxr_error *error);

/** \brief Gives the position that the next file will have. Empty files have none. */
size_t mxr_file_list_count(const mxr_file_list *list);

/** \brief Sorts the files from position `first` on by the bytes of their paths. */
void mxr_file_list_sort_from(mxr_file_list *list, size_t first);

/** \brief Finds the file that holds a global offset, which is below the total size. */
const mxr_listed_file *mxr_file_list_find(const mxr_file_list *list, uint64_t offset);

/** \brief Ends the life of every path, and so of each location that was handed out. */
void mxr_file_list_destroy(mxr_file_list *list);

#endif

/**
 * \file
 * \brief What the operations on records share, with each other and with those on batches.
 */
#ifndef MXREF_DRIVER_RECORDS_H
#define MXREF_DRIVER_RECORDS_H

#include "driver.h"

/** \brief Reads the optional `join` of a request. */
mxr_status read_join(const json_t *args, mxr_recordio_join *join, mxr_error *error);

/** \brief Reads a part's index or a number of parts; past 32 bits it is #MXR_OUT_OF_RANGE. */
mxr_status read_part(const json_t *value, const char *what, uint32_t *number, mxr_error *error);

/** \brief Reads `part_index` and `num_parts`. */
mxr_status read_partition(const json_t *args, mxr_split_config *config, mxr_error *error);

/** \brief Reads `shuffle_parts`, `seed` and `stdlib`; an absent one is left as it is. */
mxr_status read_shuffle(const json_t *args, mxr_shuffle_config *shuffle, mxr_error *error);

/**
 * \brief Creates the split that the args of `split.run` describe.
 *
 * It makes `dir` the working directory, since a split opens its files only as it comes to them.
 */
mxr_status open_split(const json_t *args, mxr_input_split **split, mxr_error *error);

/** \brief Continues zlib's CRC-32, which starts from 0, over more bytes. */
uint32_t crc32_of_bytes(uint32_t crc, const void *bytes, size_t size);

/** \brief Continues it over a little-endian word. */
uint32_t crc32_of_word(uint32_t crc, uint32_t word);

#endif

/**
 * \file
 * \ingroup recordio
 * \brief Reads one RecordIO file, in sequence or at known offsets.
 */
#ifndef MXREF_RECORDIO_READER_H
#define MXREF_RECORDIO_READER_H

#include <mxref/allocator.h>
#include <mxref/api.h>
#include <mxref/blob.h>
#include <mxref/byte_source.h>
#include <mxref/status.h>
#include <stddef.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup recordio
 * @{ */

/** What lies between the fragments of a record. */
typedef enum mxr_recordio_join {
    MXR_JOIN_DMLC = 0, /**< The magic, which dmlc's writer and ours cut out. */
    MXR_JOIN_AWS       /**< Nothing: Amazon's ML-IO cuts anywhere and drops no byte. */
} mxr_recordio_join;

/** How to read. All zeros, or a NULL pointer to it, gives the defaults. */
typedef struct mxr_recordio_config {
    mxr_recordio_join join;         /**< The dialect of the file. */
    const mxr_byte_source *source;  /**< Where the file is; NULL for the operating system. */
    const mxr_allocator *allocator; /**< NULL for the C library. Must outlive the reader. */
    uint64_t reserved[8];           /**< Zeros: \ref growth "room to grow". */
} mxr_recordio_config;

/**
 * \brief An open RecordIO file and a position in it.
 *
 * A reader holds one descriptor, 256 KiB, and room for its largest record. The size of the file
 * is taken when it is opened. The position lives in the reader and not in the descriptor, so after
 * `fork` each process has its own.
 *
 * Calls that take a `const` reader may run in any number of threads, even beside one thread that
 * uses the other calls.
 *
 * \snippet recordio.c read
 */
typedef struct mxr_recordio_reader mxr_recordio_reader;

/**
 * \brief Opens a file without reading any of it.
 * \param path A plain path, not a URI; copied.
 * \param config May be NULL; copied.
 * \param[out] reader Receives a reader at offset 0, for mxr_recordio_reader_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The file is open, even if it is empty or damaged.
 * \retval MXR_INVALID_ARGUMENT The join or `MXREF_SIMD` is unknown, or the path is no regular file.
 * \retval MXR_NOT_FOUND There is no such file.
 * \retval MXR_IO The file cannot be opened.
 * \retval MXR_NO_MEMORY An allocation failed.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_reader_open(const char *path,
                                                         const mxr_recordio_config *config,
                                                         mxr_recordio_reader **reader,
                                                         mxr_error *error);

/**
 * \brief Reads bytes in memory, such as a chunk of a split, as a file.
 * \param bytes Not copied: they must outlive the reader.
 * \param config May be NULL. Its source is not used.
 * \param[out] reader Receives a reader at offset 0, for mxr_recordio_reader_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The reader is ready.
 * \retval MXR_INVALID_ARGUMENT The join or `MXREF_SIMD` is unknown.
 * \retval MXR_NO_MEMORY An allocation failed.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_reader_open_memory(mxr_blob bytes,
                                                                const mxr_recordio_config *config,
                                                                mxr_recordio_reader **reader,
                                                                mxr_error *error);

/**
 * \brief Closes the file and frees the reader.
 * \param reader May be NULL.
 */
MXR_API void mxr_recordio_reader_destroy(mxr_recordio_reader *reader);

/**
 * \brief Delivers the record at the position and moves past it.
 *
 * A failure leaves the position at the start of the record, so the same call fails again. To go on
 * past damage, use mxr_pack_scan().
 *
 * \param[out] record Valid until the next call that takes the reader without `const`.
 * \param[out] error May be NULL. The message names the file and the offset.
 * \retval MXR_OK A record was delivered.
 * \retval MXR_END The position is the end of the file.
 * \retval MXR_TRUNCATED The file ends inside the record, or has shrunk.
 * \retval MXR_CORRUPT A magic, a flag or a length is wrong, or the position is no multiple of 4.
 * \retval MXR_OUT_OF_RANGE The fragments add up to more than #MXR_RECORD_MAX_SIZE.
 * \retval MXR_IO A read failed.
 * \retval MXR_NO_MEMORY There is no room for the record.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_reader_next(mxr_recordio_reader *reader,
                                                         mxr_blob *record, mxr_error *error);

/**
 * \brief Copies the record at an offset, leaving the position alone.
 *
 * It allocates nothing and shares no state, so it is safe across threads and `fork`. As with
 * `snprintf`, a record that does not fit is only measured: call again with room for `*size` bytes.
 * To read by key, see mxr_record_index_read().
 *
 * \param offset Where the record starts.
 * \param[out] buffer Receives the record if it fits. May be NULL if `capacity` is 0. Its content
 *                    is unspecified after a failure.
 * \param capacity The size of `buffer`.
 * \param[out] size The size of the record, whether it fitted or not.
 * \param[out] end May be NULL. The offset just past the record, where the next one starts.
 * \param[out] error May be NULL. The message names the file and the offset.
 * \retval MXR_OK The record is whole; it was copied if `*size <= capacity`.
 * \retval MXR_TRUNCATED The file ends inside the record, or has shrunk.
 * \retval MXR_CORRUPT No record starts at the offset, or it is damaged.
 * \retval MXR_OUT_OF_RANGE The fragments add up to more than #MXR_RECORD_MAX_SIZE.
 * \retval MXR_IO A read failed.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_reader_read_at(const mxr_recordio_reader *reader,
                                                            uint64_t offset, void *buffer,
                                                            size_t capacity, size_t *size,
                                                            uint64_t *end, mxr_error *error);

/**
 * \brief Moves to an offset. Whether a record starts there shows at the next read.
 * \param offset From the start of the file.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The position is `offset`.
 * \retval MXR_OUT_OF_RANGE The offset is larger than the file.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_reader_seek(mxr_recordio_reader *reader,
                                                         uint64_t offset, mxr_error *error);

/**
 * \brief Gives the position. Not safe while another thread moves it.
 * \return The offset of the record that mxr_recordio_reader_next() would deliver.
 */
MXR_API uint64_t mxr_recordio_reader_tell(const mxr_recordio_reader *reader);

/**
 * \brief Gives the size of the file.
 * \return Its length in bytes when it was opened.
 */
MXR_API uint64_t mxr_recordio_reader_file_size(const mxr_recordio_reader *reader);

/**
 * \brief Gives the name that the reader's messages use.
 * \return Its path, or `(memory)`; the string lives as long as the reader.
 */
MXR_API const char *mxr_recordio_reader_path(const mxr_recordio_reader *reader);

/** @} */

MXR_END_DECLS

#endif

/**
 * \file
 * \ingroup recordio
 * \brief Writes RecordIO, byte for byte as dmlc-core does.
 */
#ifndef MXREF_RECORDIO_WRITER_H
#define MXREF_RECORDIO_WRITER_H

#include <mxref/allocator.h>
#include <mxref/api.h>
#include <mxref/status.h>
#include <stddef.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup recordio
 * @{ */

/** Where a writer's bytes go, when that is not a file of its own. */
typedef struct mxr_byte_sink {
    /** Passed as the first argument of `write`; must outlive the writer. */
    void *context;
    /**
     * Appends from 1 to `size` bytes, stores their number in `*count` and returns 0; or returns an
     * `errno` value, of which `EINTR` is tried again. Any other becomes a status as it does for an
     * #mxr_byte_source, which is nearly always #MXR_IO.
     */
    int (*write)(void *context, const void *bytes, size_t size, size_t *count);
    uint64_t reserved[4]; /**< Zeros: \ref growth "room to grow". */
} mxr_byte_sink;

/**
 * \brief A buffered stream of records.
 *
 * Once bytes could not be written, the output ends inside a record, and every later write, flush
 * and close fails with the same status. One thread at a time may use a writer.
 *
 * \snippet recordio.c write
 */
typedef struct mxr_recordio_writer mxr_recordio_writer;

/**
 * \brief Creates a file, or empties the one that exists, and starts writing to it.
 * \param path Copied.
 * \param allocator NULL for the C library. Must outlive the writer.
 * \param[out] writer Receives a writer for mxr_recordio_writer_close().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The file is open.
 * \retval MXR_NOT_FOUND Its directory does not exist.
 * \retval MXR_IO It cannot be created.
 * \retval MXR_INVALID_ARGUMENT `MXREF_SIMD` names no level of this processor.
 * \retval MXR_NO_MEMORY An allocation failed; the file was not touched.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_writer_open(const char *path,
                                                         const mxr_allocator *allocator,
                                                         mxr_recordio_writer **writer,
                                                         mxr_error *error);

/**
 * \brief Starts writing to a sink.
 * \param sink Copied.
 * \param name What messages call the sink; copied.
 * \param allocator NULL for the C library. Must outlive the writer.
 * \param[out] writer Receives a writer for mxr_recordio_writer_close().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The writer is ready.
 * \retval MXR_INVALID_ARGUMENT `MXREF_SIMD` names no level of this processor.
 * \retval MXR_NO_MEMORY An allocation failed.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_writer_create(const mxr_byte_sink *sink,
                                                           const char *name,
                                                           const mxr_allocator *allocator,
                                                           mxr_recordio_writer **writer,
                                                           mxr_error *error);

/**
 * \brief Appends one record.
 * \param data Needed only during the call. May be NULL if `size` is 0.
 * \param size The number of bytes.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The record is written or in the buffer.
 * \retval MXR_OUT_OF_RANGE `size` is above #MXR_RECORD_MAX_SIZE. The writer is unharmed.
 * \retval MXR_IO This or an earlier write failed, as on a full disk.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_writer_write(mxr_recordio_writer *writer,
                                                          const void *data, size_t size,
                                                          mxr_error *error);

/**
 * \brief Gives the offset to put in an index for the next record.
 * \return The number of bytes written so far, buffered ones included.
 */
MXR_API uint64_t mxr_recordio_writer_tell(const mxr_recordio_writer *writer);

/**
 * \brief Hands the buffer to the file or sink, so that a reader opened now sees every record.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The buffer is empty.
 * \retval MXR_IO This or an earlier write failed.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_writer_flush(mxr_recordio_writer *writer,
                                                          mxr_error *error);

/**
 * \brief Flushes, closes the file if the writer opened one, and frees the writer in every case.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Every record was written.
 * \retval MXR_IO The output is incomplete.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_writer_close(mxr_recordio_writer *writer,
                                                          mxr_error *error);

/**
 * \brief Frees the writer and drops its buffer unwritten.
 *
 * This is for a job that has failed, and for a forked child, whose copy of the buffer is its
 * parent's to write.
 *
 * \param writer May be NULL.
 */
MXR_API void mxr_recordio_writer_discard(mxr_recordio_writer *writer);

/** @} */

MXR_END_DECLS

#endif

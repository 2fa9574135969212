/**
 * \file
 * \ingroup recordio
 * \brief Reads RecordIO from a pipe, or from anything else that has no size and cannot seek.
 */
#ifndef MXREF_RECORDIO_STREAM_H
#define MXREF_RECORDIO_STREAM_H

#include <mxref/api.h>
#include <mxref/blob.h>
#include <mxref/recordio_reader.h>
#include <mxref/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup recordio
 * @{ */

/** Where the bytes of a stream come from. */
typedef struct mxr_byte_stream {
    /** Passed as the first argument of `read`; must outlive the stream. */
    void *context;
    /**
     * Reads up to `size` bytes, stores their number in `*count` and returns 0; no bytes mean the
     * end. Or returns an `errno` value, which is treated as that of an #mxr_byte_source is.
     */
    int (*read)(void *context, void *buffer, size_t size, size_t *count);
    uint64_t reserved[4]; /**< Zeros: \ref growth "room to grow". */
} mxr_byte_stream;

/**
 * \brief Records that arrive in sequence.
 *
 * A stream holds up to three times the larger of 256 KiB and its largest record. It never waits for
 * a byte past the record that it is asked for. One thread at a time may use it.
 */
typedef struct mxr_recordio_stream mxr_recordio_stream;

/**
 * \brief Makes a stream without reading any of it.
 * \param input Copied.
 * \param name What messages call the input; copied.
 * \param config May be NULL. Its source is not used.
 * \param[out] stream Receives a stream for mxr_recordio_stream_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The stream is ready.
 * \retval MXR_INVALID_ARGUMENT The join is unknown.
 * \retval MXR_NO_MEMORY An allocation failed.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_stream_create(const mxr_byte_stream *input,
                                                           const char *name,
                                                           const mxr_recordio_config *config,
                                                           mxr_recordio_stream **stream,
                                                           mxr_error *error);

/**
 * \brief Frees a stream, and leaves its input open.
 * \param stream May be NULL.
 */
MXR_API void mxr_recordio_stream_destroy(mxr_recordio_stream *stream);

/**
 * \brief Waits for the next record, and delivers it.
 *
 * A failure loses no byte: the next call starts at the same record.
 *
 * \param[out] record Valid until the next call on the stream.
 * \param[out] error May be NULL. The message names the input and the offset.
 * \return As mxr_recordio_reader_next() does for a file of the same bytes.
 */
MXR_API MXR_MUST_USE mxr_status mxr_recordio_stream_next(mxr_recordio_stream *stream,
                                                         mxr_blob *record, mxr_error *error);

/**
 * \brief Tells whether the next record has arrived already, so that taking it cannot wait or fail.
 * \return False also for a record of several fragments, whether or not it has arrived.
 */
MXR_API bool mxr_recordio_stream_is_ready(const mxr_recordio_stream *stream);

/**
 * \brief Gives the position.
 * \return The offset of the next record, counted from the first byte that the input gave.
 */
MXR_API uint64_t mxr_recordio_stream_tell(const mxr_recordio_stream *stream);

/** @} */

MXR_END_DECLS

#endif

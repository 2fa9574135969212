/**
 * \file
 * \ingroup data_batch
 * \brief The loader, which gathers rows into batches, and the way to feed it rows of your own.
 *
 * batch_sources.h has the ready-made sources: arrays, CSV and image records.
 */
#ifndef MXREF_BATCH_LOADER_H
#define MXREF_BATCH_LOADER_H

#include <mxref/data_batch.h>

MXR_BEGIN_DECLS

/** \addtogroup data_batch
 * @{ */

/** What becomes of the last rows of an epoch, when they are too few for a batch. */
typedef enum mxr_batch_tail {
    /** Zeros fill the batch. Every epoch has every row once, which is what scoring needs. */
    MXR_TAIL_PAD = 0,
    /** The first rows of the next pass fill it, and the next epoch lacks them: `round_batch`. */
    MXR_TAIL_ROUND,
    /** They are dropped. */
    MXR_TAIL_DISCARD
} mxr_batch_tail;

/** How to gather rows. Only `batch_size` has no default. */
typedef struct mxr_batch_config {
    size_t batch_size;              /**< The rows in every batch: 1 to #MXR_BATCH_MAX_SIZE. */
    mxr_batch_tail tail;            /**< How an epoch ends. */
    const mxr_allocator *allocator; /**< NULL for the C library. Must outlive the loader. */
    uint64_t reserved[8];           /**< Zeros: \ref growth "room to grow". */
} mxr_batch_config;

/** The place in a batch that a source is asked to fill. It is valid only during that call. */
typedef struct mxr_row {
    void *data;    /**< Room for one example, aligned for its element type. */
    void *label;   /**< Room for its label. A source that never writes labels leaves zeros. */
    int64_t index; /**< Arrives as the row's position in the pass; the source may put its own. */
} mxr_row;

/**
 * \brief Rows that the caller makes.
 *
 * The functions are called on the thread that calls the loader, and only during those calls. Their
 * `error` is never NULL; one that fails should write the cause into its message.
 */
typedef struct mxr_row_source {
    /** What the rows look like. */
    mxr_row_format format;
    /** Fills a row and returns #MXR_OK; or returns #MXR_END after the last row, or a failure. */
    mxr_status (*next)(void *context, mxr_row *row, mxr_error *error);
    /** Starts a new pass and returns #MXR_OK, or returns a failure. */
    mxr_status (*rewind)(void *context, mxr_error *error);
    /** Passed to both functions. It stays the caller's, and must outlive the loader. */
    void *context;
    uint64_t reserved[8]; /**< Zeros: \ref growth "room to grow". */
} mxr_row_source;

/**
 * \brief A stream of batches.
 *
 * It holds one batch, reads nothing ahead and starts no thread. One thread at a time may use it.
 *
 * \snippet data_batch.c epochs
 */
typedef struct mxr_batch_loader mxr_batch_loader;

/**
 * \brief Makes a loader over the caller's own source. No row is read yet.
 *
 * \snippet data_batch.c callback
 *
 * \param config How to gather rows; copied.
 * \param source Where they come from; copied.
 * \param[out] loader Receives a loader for mxr_batch_loader_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The first epoch is ready, with no need to rewind.
 * \retval MXR_INVALID_ARGUMENT The batch size is 0, the tail or an element type is unknown, or a
 * function is NULL.
 * \retval MXR_OUT_OF_RANGE The batch would be past a limit of mxr_data_batch_create().
 * \retval MXR_OVERFLOW It would have more than 2^64 - 1 elements.
 * \retval MXR_NO_MEMORY The allocator refused.
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_create(const mxr_batch_config *config,
                                                        const mxr_row_source *source,
                                                        mxr_batch_loader **loader,
                                                        mxr_error *error);

/**
 * \brief Delivers the epoch's next batch.
 *
 * \param[out] batch Lent until the next call on the loader; mxr_data_batch_clone() keeps it.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK A batch was delivered.
 * \retval MXR_END The epoch is over. This is repeated until mxr_batch_loader_before_first().
 * \retval MXR_TRUNCATED Under #MXR_TAIL_ROUND, the source had no rows when it was rewound.
 * \return Otherwise, the failure of the source. After any failure the unfinished batch is dropped,
 * and the same failure is repeated until mxr_batch_loader_before_first().
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_next(mxr_batch_loader *loader,
                                                      const mxr_data_batch **batch,
                                                      mxr_error *error);

/**
 * \brief Starts the next epoch. It may be called at any time, also after a failure.
 *
 * A shuffled split draws its next order here; under #MXR_TAIL_ROUND it may have done so already.
 *
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \return Otherwise, the failure of the caller's `rewind`, which mxr_batch_loader_next() repeats.
 * The ready-made sources never fail to rewind.
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_before_first(mxr_batch_loader *loader,
                                                              mxr_error *error);

/** \brief Frees a loader and its batch, but nothing that its source borrows. NULL is allowed. */
MXR_API void mxr_batch_loader_destroy(mxr_batch_loader *loader);

/** @} */

MXR_END_DECLS

#endif

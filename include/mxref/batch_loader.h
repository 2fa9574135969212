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
#include <mxref/position.h>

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
 * \brief Delivers the epoch's next batch into the caller's memory, which saves copying it there.
 *
 * Each block has the size that it has in mxr_batch_loader_batch(), and is aligned for its element
 * type. Unless the result is #MXR_OK, their contents are undefined.
 *
 * \param[out] data Receives the elements of mxr_data_batch::data.
 * \param[out] label Receives those of mxr_data_batch::label.
 * \param[out] index Receives mxr_data_batch::index.
 * \param[out] pad_num Receives mxr_data_batch::pad_num.
 * \param[out] error The cause of a failure; may be NULL.
 * \return As mxr_batch_loader_next().
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_next_into(mxr_batch_loader *loader, void *data,
                                                           void *label, int64_t *index,
                                                           size_t *pad_num, mxr_error *error);

/**
 * \brief Shows the shapes, types and sizes that every batch of a loader has.
 * \return The loader's own batch, which lives as long as the loader. Its elements mean something
 *         only after mxr_batch_loader_next().
 */
MXR_API const mxr_data_batch *mxr_batch_loader_batch(const mxr_batch_loader *loader);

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

/**
 * \brief Notes where the loader and its source stand, for a checkpoint. It takes constant time.
 * \param[out] position Receives the place just after the last batch delivered.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK `*position` is set.
 * \retval MXR_INVALID_ARGUMENT The loader has failed, and has not been rewound since.
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_save_position(const mxr_batch_loader *loader,
                                                               mxr_position *position,
                                                               mxr_error *error);

/**
 * \brief Goes to a position that this loader saved, or another over the same source.
 *
 * The batch size may differ. A ready-made source jumps to the place. An #mxr_row_source is rewound
 * as often as the saving loader's was, and then read up to the place, so restore it in a new
 * loader.
 *
 * \param position From mxr_batch_loader_save_position().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The next row is the one that the saving loader would have delivered next.
 * \retval MXR_INVALID_ARGUMENT The position is for another source, part, seed or tail, or an
 * #mxr_row_source has already passed it. The loader is as it was.
 * \retval MXR_CORRUPT The position's bytes were changed. The loader is as it was.
 * \return Otherwise, an #mxr_row_source failed on the way, or ended early with #MXR_TRUNCATED; the
 * loader has then failed as in mxr_batch_loader_next().
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_restore_position(mxr_batch_loader *loader,
                                                                  const mxr_position *position,
                                                                  mxr_error *error);

/** \brief Frees a loader and its batch, but nothing that its source borrows. NULL is allowed. */
MXR_API void mxr_batch_loader_destroy(mxr_batch_loader *loader);

/** @} */

MXR_END_DECLS

#endif

/**
 * \file
 * \ingroup data_batch
 * \brief DataBatch: the rows of one training step, as `mxnet::cpp::DataBatch` holds them.
 */
#ifndef MXREF_DATA_BATCH_H
#define MXREF_DATA_BATCH_H

#include <mxref/ndarray.h>

MXR_BEGIN_DECLS

/** \addtogroup data_batch
 * @{ */

/** The most rows in a batch. */
#define MXR_BATCH_MAX_SIZE 16777216

/**
 * \brief What every row of a batch looks like. All zeros is one float32 with one float32 label.
 *
 * The shapes are only read, during the call that is given them.
 */
typedef struct mxr_row_format {
    mxr_shape data_shape;  /**< Of one example, without the batch axis: (3,224,224), say. */
    mxr_dtype data_type;   /**< The element type of the examples. */
    mxr_shape label_shape; /**< Of one example's label; empty for a single number. */
    mxr_dtype label_type;  /**< The element type of the labels. */
    uint64_t reserved[4];  /**< Zeros: \ref growth "room to grow". */
} mxr_row_format;

/**
 * \brief A fixed number of examples with their labels.
 *
 * A network is built for one batch size, so a batch is always full, even when the data has run out.
 * `pad_num` tells how much of it is filler.
 *
 * A batch owns its arrays and its index. A zeroed struct owns nothing and may be destroyed. Any
 * number of threads may read a batch at once.
 */
typedef struct mxr_data_batch {
    /** The examples. Its shape is `size`, then that of one example. */
    mxr_ndarray data;
    /** The labels, row for row. Its shape is (`size`,) if a label is a single number. */
    mxr_ndarray label;
    /** How many of the last rows only fill the batch. Leave them out of every score. */
    size_t pad_num;
    /** Which example each row is: a row number or a record's id, and -1 for a row of zeros. */
    int64_t *index;
    /** The number of rows, filler included, and so the length of `index`. */
    size_t size;
} mxr_data_batch;

/**
 * \brief Makes a batch in which every value is 0.
 *
 * \param format What a row looks like.
 * \param size The number of rows.
 * \param allocator Supplies the memory; NULL for the C library.
 * \param[out] batch Overwritten without being read. End it with mxr_data_batch_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_INVALID_ARGUMENT The size is 0, or an element type is unknown.
 * \retval MXR_OUT_OF_RANGE The size is past #MXR_BATCH_MAX_SIZE, or an array would be past
 * #MXR_NDARRAY_MAX_BYTES or #MXR_SHAPE_MAX_RANK.
 * \retval MXR_OVERFLOW An array would have more than 2^64 - 1 elements.
 * \retval MXR_NO_MEMORY The allocator refused.
 */
MXR_API MXR_MUST_USE mxr_status mxr_data_batch_create(const mxr_row_format *format, size_t size,
                                                      const mxr_allocator *allocator,
                                                      mxr_data_batch *batch, mxr_error *error);

/**
 * \brief Makes an independent copy, with the same allocator. This is how to keep a loader's batch.
 *
 * \param source The original.
 * \param[out] copy Overwritten without being read. End it with mxr_data_batch_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_NO_MEMORY The allocator refused.
 */
MXR_API MXR_MUST_USE mxr_status mxr_data_batch_clone(const mxr_data_batch *source,
                                                     mxr_data_batch *copy, mxr_error *error);

/** \brief Releases a batch's memory and zeroes the struct, so a second call does no harm. */
MXR_API void mxr_data_batch_destroy(mxr_data_batch *batch);

/** @} */

MXR_END_DECLS

#endif

/**
 * \file
 * \ingroup data_batch
 * \brief A loader over the two files in which MNIST and its likes are published.
 */
#ifndef MXREF_MNIST_SOURCE_H
#define MXREF_MNIST_SOURCE_H

#include <mxref/batch_loader.h>
#include <mxref/byte_source.h>
#include <mxref/mt19937.h>

#include <stdbool.h>

MXR_BEGIN_DECLS

/** \addtogroup data_batch
 * @{ */

/**
 * \brief Images and their labels, as MXNet's `MNISTIter` reads them.
 *
 * A row's data has the shape (1, height, width), and its index is its number in the files. Only the
 * paths and `num_parts` have no default.
 */
typedef struct mxr_mnist_source {
    const char *images; /**< A plain path, such as `train-images-idx3-ubyte`, unpacked. */
    const char *labels; /**< Likewise `train-labels-idx1-ubyte`. */
    /** A float type gets each pixel divided by 256, as in MXNet; an integer type gets it as it is.
     */
    mxr_dtype data_type;
    mxr_dtype label_type; /**< A label is a number from 0 to 255. */
    bool flat;            /**< Makes the data's shape (height * width). */
    uint32_t part_index;  /**< Part p of P has the rows from N * p / P up to N * (p + 1) / P. */
    uint32_t num_parts;   /**< 1 for all N rows. */
    bool shuffle;         /**< Shuffles the part once. As in MXNet, every epoch has that order. */
    uint32_t seed;        /**< Of that shuffle. */
    mxr_stdlib stdlib;    /**< The C++ library whose order to reproduce. */
    const mxr_byte_source *source; /**< NULL for the operating system. */
    uint64_t reserved[8];          /**< Zeros: \ref growth "room to grow". */
} mxr_mnist_source;

/** What the files turned out to hold. */
typedef struct mxr_mnist_info {
    uint32_t rows;        /**< The number of images in the part. */
    uint32_t height;      /**< Of each image. */
    uint32_t width;       /**< Likewise. */
    uint64_t reserved[4]; /**< Zeros: \ref growth "room to grow". */
} mxr_mnist_info;

/**
 * \brief Reads a part of the files into memory, a byte a pixel, and makes a loader over it.
 *
 * The loader borrows nothing but the allocator, and its mxr_batch_loader_next() cannot fail.
 *
 * \param config How to gather rows; copied.
 * \param source What to read.
 * \param[out] info Receives the sizes; may be NULL.
 * \param[out] loader Receives a loader for mxr_batch_loader_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_INVALID_ARGUMENT A path is NULL or no regular file, there is no such part, a type is
 * #MXR_INT8, or an enum is unknown.
 * \retval MXR_NOT_FOUND A file is missing.
 * \retval MXR_CORRUPT A file is compressed, is not of its kind, is longer than its header says or
 * has images without pixels; or the two differ in their counts.
 * \retval MXR_TRUNCATED A file is shorter than its header says.
 * \retval MXR_OUT_OF_RANGE An image has 2^32 pixels or more.
 * \retval MXR_IO A file cannot be read.
 * \return Otherwise as mxr_batch_loader_create().
 */
MXR_API MXR_MUST_USE mxr_status mxr_batch_loader_create_from_mnist(const mxr_batch_config *config,
                                                                   const mxr_mnist_source *source,
                                                                   mxr_mnist_info *info,
                                                                   mxr_batch_loader **loader,
                                                                   mxr_error *error);

/** @} */

MXR_END_DECLS

#endif

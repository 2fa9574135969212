/**
 * \file
 * \ingroup data_batch
 * \brief NDArray: a block of host memory with a shape and an element type.
 */
#ifndef MXREF_NDARRAY_H
#define MXREF_NDARRAY_H

#include <mxref/shape.h>

MXR_BEGIN_DECLS

/** \addtogroup data_batch
 * @{ */

/** The most bytes that one array may hold: 16 GiB, or 28,000 ImageNet crops in float32. */
#define MXR_NDARRAY_MAX_BYTES (UINT64_C(1) << 34)

/** The type of an array's elements, which are kept in the host's byte order. */
typedef enum mxr_dtype {
    MXR_FLOAT32 = 0, /**< `float`, the default everywhere in MXNet. */
    MXR_FLOAT64,     /**< `double`, which holds whole numbers exactly up to 2^53. */
    MXR_UINT8,       /**< `uint8_t`, the type of raw pixels. */
    MXR_INT32,       /**< `int32_t`. */
    MXR_INT64,       /**< `int64_t`, the type that PyTorch wants for class labels. */
    MXR_INT8         /**< `int8_t`, for centred pixels in a quantised network. */
} mxr_dtype;

/** \brief Gives the bytes in one element, or 0 for an unknown type. Safe from any thread. */
MXR_API size_t mxr_dtype_size(mxr_dtype dtype);

/**
 * \brief A dense array in row-major order: the last axis is contiguous.
 *
 * It owns its elements and its shape. The elements may be written; the fields are read only. A
 * zeroed struct owns nothing and may be destroyed. Threads may share an array on the terms of a
 * plain C array.
 */
typedef struct mxr_ndarray {
    /** The elements, aligned for any vector instruction. Not NULL even if there are none. */
    void *data;
    /** The size of `data`: the shape's size times that of one element. */
    size_t num_bytes;
    /** The extents. Its allocator is also the one that supplied `data`. */
    mxr_shape shape;
    /** How to read each element. */
    mxr_dtype dtype;
} mxr_ndarray;

/** An array in someone else's memory, laid out as an #mxr_ndarray is. It owns nothing. */
typedef struct mxr_ndarray_view {
    const void *data;       /**< As many elements as the shape's size, at any alignment. */
    const mxr_shape *shape; /**< The extents. */
    mxr_dtype dtype;        /**< How to read each element. */
} mxr_ndarray_view;

/**
 * \brief Makes an array of zeros.
 *
 * \param shape The extents, which are copied.
 * \param dtype The element type.
 * \param allocator Supplies the memory; NULL for the C library.
 * \param[out] array Overwritten without being read. End it with mxr_ndarray_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_INVALID_ARGUMENT The element type is unknown.
 * \retval MXR_OVERFLOW The shape's size is past 2^64 - 1.
 * \retval MXR_OUT_OF_RANGE The array would be larger than #MXR_NDARRAY_MAX_BYTES.
 * \retval MXR_NO_MEMORY The allocator refused, or the address space is too small.
 */
MXR_API MXR_MUST_USE mxr_status mxr_ndarray_create(const mxr_shape *shape, mxr_dtype dtype,
                                                   const mxr_allocator *allocator,
                                                   mxr_ndarray *array, mxr_error *error);

/**
 * \brief Makes an independent copy of an array, with the same allocator.
 *
 * \param source The original.
 * \param[out] copy Overwritten without being read. End it with mxr_ndarray_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_NO_MEMORY The allocator refused.
 */
MXR_API MXR_MUST_USE mxr_status mxr_ndarray_clone(const mxr_ndarray *source, mxr_ndarray *copy,
                                                  mxr_error *error);

/** \brief Releases an array's memory and zeroes the struct, so a second call does no harm. */
MXR_API void mxr_ndarray_destroy(mxr_ndarray *array);

/** @} */

MXR_END_DECLS

#endif

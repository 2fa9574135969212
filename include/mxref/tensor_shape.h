/**
 * \file
 * \ingroup pooling
 * \brief Arm Compute Library's TensorShape: up to six extents, fastest first.
 */
#ifndef MXREF_TENSOR_SHAPE_H
#define MXREF_TENSOR_SHAPE_H

#include <mxref/api.h>
#include <mxref/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup pooling
 * @{ */

/** The number of extents that a tensor shape can hold. */
#define MXR_TENSOR_SHAPE_MAX_RANK 6

/** Room for any printed shape: each extent has ten digits, then an `x` or the final NUL. */
#define MXR_TENSOR_SHAPE_TEXT_SIZE 66

/**
 * \brief The extents of a tensor in the order W, H, C, N, which is the reverse of an #mxr_shape.
 *
 * A plain value: assign it to copy it, and write it as a literal, such as `{3, {416, 416, 32}}`.
 * All zeros is the *empty shape*, of rank 0 and no elements. Any number of threads may read a
 * shape that none is changing. No pointer to a shape may be NULL.
 */
typedef struct mxr_tensor_shape {
    /** How many of #extents are given, at most #MXR_TENSOR_SHAPE_MAX_RANK. The others count as 1,
     *  whatever is stored there. Unlike the rank, this includes trailing ones. */
    size_t length;
    /** W, H, C, N and two more. */
    uint32_t extents[MXR_TENSOR_SHAPE_MAX_RANK];
} mxr_tensor_shape;

/**
 * \brief Makes a shape from extents whose number is only known at run time.
 * \param extents `length` extents, which are copied. May be NULL if `length` is 0.
 * \param length Their number; 0 gives the empty shape.
 * \param[out] shape A plain value, which needs no clean-up.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_OUT_OF_RANGE `length` is above #MXR_TENSOR_SHAPE_MAX_RANK.
 */
MXR_API MXR_MUST_USE mxr_status mxr_tensor_shape_make(const uint32_t *extents, size_t length,
                                                      mxr_tensor_shape *shape, mxr_error *error);

/** \brief Returns extent `axis` of `shape`: 1 if it was not given, and 0 in the empty shape. */
MXR_API uint32_t mxr_tensor_shape_extent(const mxr_tensor_shape *shape, size_t axis);

/** \brief Returns the number of extents without trailing ones: 1 for all ones, 0 if empty. */
MXR_API size_t mxr_tensor_shape_rank(const mxr_tensor_shape *shape);

/** \brief Tells whether `a` and `b` have the same rank and extents, whatever their `length`. */
MXR_API bool mxr_tensor_shape_equal(const mxr_tensor_shape *a, const mxr_tensor_shape *b);

/**
 * \brief Counts the elements.
 * \param[out] size The product of the extents.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_OVERFLOW The product is above 2^64 - 1.
 */
MXR_API MXR_MUST_USE mxr_status mxr_tensor_shape_size(const mxr_tensor_shape *shape, uint64_t *size,
                                                      mxr_error *error);

/**
 * \brief Prints a shape as `416x416x32`.
 * \param[out] text Receives a NUL-terminated string.
 * \return `text`.
 */
MXR_API char *mxr_tensor_shape_format(const mxr_tensor_shape *shape,
                                      char text[MXR_TENSOR_SHAPE_TEXT_SIZE]);

/**
 * \brief Sets one extent. Setting a batch size on `416x416x32` is axis 3.
 * \param shape The shape; unchanged on failure.
 * \param axis Which extent; it may lie beyond the rank.
 * \param extent The new value. 0 makes the whole shape empty, as upstream.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_OUT_OF_RANGE `axis` is #MXR_TENSOR_SHAPE_MAX_RANK or more.
 */
MXR_API MXR_MUST_USE mxr_status mxr_tensor_shape_set(mxr_tensor_shape *shape, size_t axis,
                                                     uint32_t extent, mxr_error *error);

/**
 * \brief Replaces neighbouring extents with their product: `3x4x5` can become `12x5`.
 * \param shape The shape; unchanged on failure, and if it is empty.
 * \param count How many extents to merge; 0 and 1 change nothing.
 * \param first The first of them.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_OUT_OF_RANGE `first` + `count` is above #MXR_TENSOR_SHAPE_MAX_RANK.
 * \retval MXR_OVERFLOW The product is above 2^32 - 1.
 */
MXR_API MXR_MUST_USE mxr_status mxr_tensor_shape_collapse(mxr_tensor_shape *shape, size_t count,
                                                          size_t first, mxr_error *error);

/**
 * \brief Removes one extent and moves the later ones down.
 * \param shape The shape; unchanged on failure, and if it is empty.
 * \param axis Which extent.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_OUT_OF_RANGE `axis` is #MXR_TENSOR_SHAPE_MAX_RANK or more.
 */
MXR_API MXR_MUST_USE mxr_status mxr_tensor_shape_remove(mxr_tensor_shape *shape, size_t axis,
                                                        mxr_error *error);

/** @} */

MXR_END_DECLS

#endif

/**
 * \file
 * \ingroup shape
 * \brief Shape: the extents of an array, as `mxnet::cpp::Shape` keeps, prints and parses them.
 */
#ifndef MXREF_SHAPE_H
#define MXREF_SHAPE_H

#include <mxref/allocator.h>
#include <mxref/status.h>

#include <stdbool.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup shape
 * @{ */

/** A shape of up to this many extents needs no heap memory. */
#define MXR_SHAPE_INLINE_RANK 5

/** The most extents that a shape may have. NumPy stops at 64. */
#define MXR_SHAPE_MAX_RANK 65536

/**
 * \brief An ordered list of extents, slowest axis first.
 *
 * `mxr_shape shape = {0}` is the empty shape, and #MXR_SHAPE_INIT gives one of up to five extents.
 * A shape owns its heap block, so copy it with mxr_shape_copy() and not with `=`, and end it with
 * mxr_shape_destroy(). One that never held more than five extents owns nothing.
 *
 * Any number of threads may read a shape at once; a change needs exclusive access.
 *
 * \snippet shape.c life
 */
typedef struct mxr_shape {
    /** The number of extents. Read only. */
    size_t ndim;
    /** Holds the extents while they fit. Private: use mxr_shape_data(). */
    uint32_t inline_extents[MXR_SHAPE_INLINE_RANK];
    /** Holds them when they do not, and is kept for reuse when they fit again. Private. */
    uint32_t *heap_extents;
    /** How many extents the heap block has room for; 0 if there is none. Read only. */
    size_t heap_capacity;
    /** Supplies the heap block; NULL for the C library. Set it only while there is no block. */
    const mxr_allocator *allocator;
} mxr_shape;

/**
 * \brief Initialises a shape from one to five extents: `mxr_shape s = MXR_SHAPE_INIT(3, 28, 28);`
 *
 * It allocates nothing, and so cannot fail. A sixth extent does not compile. Nor does an empty one,
 * as after a trailing comma: the product with 1 sees to that.
 */
#define MXR_SHAPE_INIT(...)                                                                        \
    { MXR_SHAPE_RANK_OF(__VA_ARGS__), {__VA_ARGS__ * 1U}, NULL, 0, NULL }

/** \cond PRIVATE */
/* Each argument pushes the list of names one place along. Six push it out, and what is then pasted
 * names nothing. */
#define MXR_SHAPE_RANK_OF(...) MXR_SHAPE_PICK_RANK(__VA_ARGS__, FIVE, FOUR, THREE, TWO, ONE, NONE)
#define MXR_SHAPE_PICK_RANK(a, b, c, d, e, rank, ...) MXR_SHAPE_RANK_##rank
enum {
    MXR_SHAPE_RANK_ONE = 1,
    MXR_SHAPE_RANK_TWO,
    MXR_SHAPE_RANK_THREE,
    MXR_SHAPE_RANK_FOUR,
    MXR_SHAPE_RANK_FIVE
};
/** \endcond */

/**
 * \brief Replaces the extents with a copy of a range.
 *
 * This is upstream's `CopyFrom`, and its construction and assignment from a vector.
 *
 * \param shape The target; unchanged after a failure.
 * \param extents The new extents. They may lie inside the shape itself; NULL if there are none.
 * \param ndim How many there are.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done. Pointers from mxr_shape_data() are no longer valid.
 * \retval MXR_OUT_OF_RANGE `ndim` is past #MXR_SHAPE_MAX_RANK.
 * \retval MXR_NO_MEMORY A larger heap block was needed and refused.
 */
MXR_API MXR_MUST_USE mxr_status mxr_shape_assign(mxr_shape *shape, const uint32_t *extents,
                                                 size_t ndim, mxr_error *error);

/**
 * \brief Makes one shape an independent copy of another.
 *
 * \param target An initialised shape, which keeps its own allocator; unchanged after a failure.
 * \param source The original; may be the target.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_NO_MEMORY A larger heap block was needed and refused.
 */
MXR_API MXR_MUST_USE mxr_status mxr_shape_copy(mxr_shape *target, const mxr_shape *source,
                                               mxr_error *error);

/**
 * \brief Hands the extents, the heap block and its allocator from one shape to another.
 *
 * \param target An initialised shape, whose own block is released.
 * \param source Left empty and ready for reuse, unless it is the target: then nothing happens.
 */
MXR_API void mxr_shape_move(mxr_shape *target, mxr_shape *source);

/** \brief Releases the heap block and leaves an empty shape, fit to use or to destroy again. */
MXR_API void mxr_shape_destroy(mxr_shape *shape);

/** \brief Counts the extents: 0 for the shape of a scalar. */
MXR_API size_t mxr_shape_ndim(const mxr_shape *shape);

/**
 * \brief Lends the extents as a contiguous array of mxr_shape_ndim() elements.
 *
 * \return Never NULL. It may point into the struct, and so is valid only until the shape is
 * assigned, parsed into, moved or destroyed.
 */
MXR_API const uint32_t *mxr_shape_data(const mxr_shape *shape);

/** \brief Lends the extents for writing, on the terms of mxr_shape_data(). */
MXR_API uint32_t *mxr_shape_mutable_data(mxr_shape *shape);

/**
 * \brief Reads one extent, with the bounds check that upstream's `[]` lacks.
 *
 * \param axis Counted from 0.
 * \param[out] extent The length of that axis.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_OUT_OF_RANGE The shape has no such axis.
 */
MXR_API MXR_MUST_USE mxr_status mxr_shape_get(const mxr_shape *shape, size_t axis, uint32_t *extent,
                                              mxr_error *error);

/**
 * \brief Changes one extent. The rank stays as it is.
 *
 * \param axis Counted from 0.
 * \param extent The new length of that axis.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_OUT_OF_RANGE The shape has no such axis.
 */
MXR_API MXR_MUST_USE mxr_status mxr_shape_set(mxr_shape *shape, size_t axis, uint32_t extent,
                                              mxr_error *error);

/**
 * \brief Counts the elements of an array of this shape.
 *
 * \param[out] size The product of the extents: 1 if there are none, 0 if any is 0.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_OVERFLOW The product is past 2^64 - 1.
 */
MXR_API MXR_MUST_USE mxr_status mxr_shape_size(const mxr_shape *shape, uint64_t *size,
                                               mxr_error *error);

/** \brief Compares rank and extents, wherever they are stored. Its negation is upstream's `!=`. */
MXR_API bool mxr_shape_equal(const mxr_shape *left, const mxr_shape *right);

/**
 * \brief Prints a shape as a Python tuple without spaces: `()`, `(3,)`, `(2,3)`.
 *
 * Extents print as signed numbers, because MXNet writes "infer this axis" as -1.
 *
 * \param[out] text Receives as much as fits, and a NUL. May be NULL if the capacity is 0.
 * \param capacity The room in `text`.
 * \return The length of the whole text without its NUL, as `snprintf` does.
 */
MXR_API size_t mxr_shape_format(const mxr_shape *shape, char *text, size_t capacity);

/**
 * \brief Reads a tuple such as `(3, 224, 224)` from the start of a text.
 *
 * \snippet shape.c parse
 *
 * \param shape The target; unchanged after a failure.
 * \param text The bytes to read. They need no NUL, and those after the `)` are not looked at.
 * \param length How many bytes there are.
 * \param[out] consumed The number of bytes up to and including the `)`; may be NULL.
 * \param[out] error The cause of a failure, with its offset; may be NULL.
 * \retval MXR_OK Done.
 * \retval MXR_SYNTAX The text does not start with a tuple of decimal integers.
 * \retval MXR_OUT_OF_RANGE A number is below -2^31 or above 2^32 - 1, or there are more than
 * #MXR_SHAPE_MAX_RANK of them.
 * \retval MXR_NO_MEMORY A larger heap block was needed and refused.
 */
MXR_API MXR_MUST_USE mxr_status mxr_shape_parse(mxr_shape *shape, const char *text, size_t length,
                                                size_t *consumed, mxr_error *error);

/** @} */

MXR_END_DECLS

#endif

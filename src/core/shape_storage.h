/**
 * \file
 * \brief The step that lets code inside the library fill a shape in place.
 */
#ifndef MXREF_CORE_SHAPE_STORAGE_H
#define MXREF_CORE_SHAPE_STORAGE_H

#include <mxref/shape.h>

/**
 * \brief Sets the rank. The caller must then write every extent.
 *
 * Unless the heap block has to grow, no stored extent is touched. A failure changes nothing, and is
 * one of those of mxr_shape_assign().
 */
MXR_MUST_USE mxr_status mxr_shape_set_rank(mxr_shape *shape, size_t ndim, mxr_error *error);

#endif

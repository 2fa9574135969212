/**
 * \file
 * \brief The part of StaticArray that does not depend on the element type.
 *
 * C arrays decay to pointers: they cannot be assigned, passed or returned. Put inside a struct, the
 * same bytes can do all three, and that is the whole idea of StaticArray. MXNet uses it to hand a
 * few strides or pointers to a GPU kernel by value.
 *
 * C has no templates, so #MXR_STATIC_ARRAY writes the struct and its functions once for each type.
 * Nothing is stored but the elements; even the length lives only in the compiler. What remains for
 * this file is the one step that is the same for every type: checking an index against the length.
 */
#include <mxref/static_array.h>

#include "core/fail.h"

/** \meets{ARRAY-INDEX} */
mxr_status mxr_static_array_check_index(ptrdiff_t index, ptrdiff_t num, mxr_error *error) {
    if (index >= 0 && index < num) return MXR_OK;
    return mxr_fail(error, MXR_OUT_OF_RANGE, "an array of %td elements has no element %td", num,
                    index);
}

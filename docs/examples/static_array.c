/**
 * \file
 * \brief A StaticArray of strides, returned and copied by value.
 */
#undef NDEBUG
#include <mxref/mxref.h>

#include <assert.h>

//! [use]
MXR_STATIC_ARRAY(strides, int64_t, 4);

/* A bare C array could not be returned. */
static strides row_major(const uint32_t extents[strides_kNum]) {
    strides result;
    strides_fill(&result, 1);
    for (int axis = strides_kNum - 1; axis > 0; axis--)
        result.array_[axis - 1] = result.array_[axis] * extents[axis];
    return result;
}

int main(void) {
    strides dense = row_major((uint32_t[]){8, 3, 28, 28});
    strides broadcast = dense; /* an independent copy */

    mxr_status status = strides_set(&broadcast, 0, 0, NULL);
    assert(status == MXR_OK && broadcast.array_[0] == 0 && dense.array_[0] == 2352);

    int64_t stride;
    status = strides_get(&dense, 4, &stride, NULL);
    assert(status == MXR_OUT_OF_RANGE);
}
//! [use]

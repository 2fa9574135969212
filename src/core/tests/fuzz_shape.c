/**
 * \file
 * \brief Shapes: the parser stops at its `)`, reads what is printed, and fails without a trace.
 */
#include "io/tests/fuzz.h"

static void check_printing(const mxr_shape *shape) {
    size_t length = mxr_shape_format(shape, NULL, 0), consumed;
    char *text = malloc(length + 1);
    mxr_shape again = {0};
    CHECK(mxr_shape_format(shape, text, length + 1) == length);
    CHECK_OK(mxr_shape_parse(&again, text, length, &consumed, NULL));
    CHECK(consumed == length && mxr_shape_equal(shape, &again));
    mxr_shape_destroy(&again);
    free(text);
}

static void check_size(const mxr_shape *shape) {
    uint64_t product = 1, size;
    bool overflows = false, has_zero = false;
    for (size_t axis = 0; axis < shape->ndim; axis++) {
        has_zero |= mxr_shape_data(shape)[axis] == 0;
        overflows |= __builtin_mul_overflow(product, mxr_shape_data(shape)[axis], &product);
    }
    mxr_status status = mxr_shape_size(shape, &size, NULL);
    CHECK(overflows && !has_zero ? status == MXR_OVERFLOW : status == MXR_OK && size == product);
}

static void check_laws(const uint8_t *dials, mxr_blob input) {
    static const uint32_t extents[] = {2, 3, 5, 7, 11, 13, 17, 19};
    const char *text = input.data;
    mxr_shape shape = {0}, other = {0};
    CHECK_OK(mxr_shape_assign(&shape, extents, dials[0] % 9, NULL));
    CHECK_OK(mxr_shape_copy(&other, &shape, NULL));

    size_t consumed;
    mxr_error error;
    mxr_status status = mxr_shape_parse(&shape, text, input.size, &consumed, &error);
    if (status == MXR_OK) {
        CHECK(text + consumed - 1 == memchr(text, ')', input.size));
        CHECK_STATUS(mxr_shape_parse(&other, text, consumed - 1, NULL, NULL), MXR_SYNTAX);
        CHECK_OK(mxr_shape_parse(&other, text, consumed, NULL, NULL));
        check_printing(&shape);
        check_size(&shape);
    } else {
        CHECK(status == MXR_SYNTAX || status == MXR_OUT_OF_RANGE);
    }
    CHECK(mxr_shape_equal(&shape, &other));
    mxr_shape_destroy(&shape);
    mxr_shape_destroy(&other);
}

/**
 * \file
 * \brief Shapes: made, measured, parsed and printed.
 */
#undef NDEBUG
#include <mxref/mxref.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

static int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 1;
}

static int life(void) {
    mxr_error error;
    //! [life]
    mxr_shape image = MXR_SHAPE_INIT(3, 224, 224); /* inline: nothing to release */
    uint64_t size;
    if (mxr_shape_size(&image, &size, &error) != MXR_OK) return fail(error.message);
    assert(size == 150528);

    const uint32_t extents[] = {8, 2, 16, 3, 224, 224};
    mxr_shape clips = {0};
    if (mxr_shape_assign(&clips, extents, 6, &error) != MXR_OK) return fail(error.message);
    assert(mxr_shape_data(&clips)[2] == 16);
    mxr_shape_destroy(&clips); /* the sixth extent took a heap block */
    //! [life]
    return 0;
}

static int parse(void) {
    mxr_error error;
    //! [parse]
    const char *text = "( 3, 224, 224 )";
    mxr_shape shape = {0};
    if (mxr_shape_parse(&shape, text, strlen(text), NULL, &error) != MXR_OK)
        return fail(error.message);

    /* A failed parse leaves the shape as it was. */
    mxr_status status = mxr_shape_parse(&shape, "(1,a)", 5, NULL, &error);
    assert(status == MXR_SYNTAX);

    char printed[32];
    mxr_shape_format(&shape, printed, sizeof printed);
    assert(strcmp(printed, "(3,224,224)") == 0);
    mxr_shape_destroy(&shape);
    //! [parse]
    return 0;
}

int main(void) {
    return life() || parse();
}

/**
 * \file
 * \brief Makes a thumbnail of a JPEG, and then a training sample.
 */
#include <mxref/image_transform.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

//! [thumbnail]
/* Makes a PNG of 32 by 24 pixels from any JPEG or PNG. */
static mxr_status make_thumbnail(const void *data, size_t size, mxr_image_file *png,
                                 mxr_error *error) {
    mxr_image photo = {0}, small = {0};
    mxr_image_decode_options upright = {.orient = true};
    mxr_image_encode_options as_png = {.format = MXR_IMAGE_PNG};

    mxr_status status = mxr_image_decode(data, size, &upright, &photo, error);
    if (status == MXR_OK)
        status = mxr_image_resize(&photo.view, 32, 24, MXR_INTER_AREA, NULL, &small, error);
    if (status == MXR_OK) status = mxr_image_encode(&small.view, &as_png, png, error);
    mxr_image_destroy(&photo);
    mxr_image_destroy(&small);
    return status;
}
//! [thumbnail]

//! [transform]
/* ImageNet's usual training recipe, at a small size. */
static mxr_status make_sample(const void *data, size_t size, uint64_t seed, float sample[3][32][32],
                              mxr_error *error) {
    mxr_image_transform_config config = mxr_image_transform_defaults(3, 32, 32);
    config.random_resized_crop = config.rand_mirror = true;
    config.min_random_area = 0.08f;
    config.min_aspect_ratio = 3.f / 4;
    config.max_aspect_ratio = 4.f / 3;
    memcpy(config.mean, (float[]){123.68f, 116.78f, 103.94f}, 3 * sizeof(float));
    memcpy(config.std, (float[]){58.4f, 57.1f, 57.4f}, 3 * sizeof(float));

    mxr_image_transform *transform = NULL; /* A real program keeps it for all its images. */
    mxr_status status = mxr_image_transform_create(&config, &transform, error);
    if (status == MXR_OK)
        status = mxr_image_transform_apply(transform, data, size, seed, sample, error);
    mxr_image_transform_destroy(transform);
    return status;
}
//! [transform]

static void expect(bool holds, const char *otherwise) {
    if (holds) return;
    fprintf(stderr, "%s\n", otherwise);
    exit(EXIT_FAILURE);
}

/** Uses a plain grey photograph, whose every pixel is known whatever the crop. */
int main(void) {
    static uint8_t grey[96][128][3];
    memset(grey, 200, sizeof grey);
    mxr_image_view view = {.pixels = grey, .width = 128, .height = 96, .channels = 3};
    mxr_image_encode_options as_jpeg = {.format = MXR_IMAGE_JPEG};
    mxr_image_file jpeg, png;
    mxr_image_info info;
    mxr_error error;
    expect(mxr_image_encode(&view, &as_jpeg, &jpeg, &error) == MXR_OK, error.message);

    expect(make_thumbnail(jpeg.data, jpeg.size, &png, &error) == MXR_OK, error.message);
    expect(mxr_image_probe(png.data, png.size, NULL, &info, &error) == MXR_OK, error.message);
    expect(info.width == 32 && info.height == 24, "the thumbnail has another size");

    float sample[3][32][32];
    expect(make_sample(jpeg.data, jpeg.size, 7, sample, &error) == MXR_OK, error.message);
    expect(fabs(sample[0][5][5] - (200 - 123.68) / 58.4) < 1e-5, "red is not normalised");
    expect(make_sample(jpeg.data, jpeg.size - 8, 7, sample, &error) == MXR_TRUNCATED,
           "a cut file was taken for whole");
    printf("%s\n", error.message);

    mxr_image_file_destroy(&jpeg);
    mxr_image_file_destroy(&png);
    return EXIT_SUCCESS;
}

/**
 * \file
 * \brief Image files of every kind, written by libjpeg and libpng themselves.
 */
#ifndef MXREF_TESTS_SPECIMENS_H
#define MXREF_TESTS_SPECIMENS_H

#include "core/tests/sampling.h"
#include "core/tests/transcript.h"

#include <mxref/image_transform.h>

#include <jpeglib.h>
#include <png.h>

/** How a file is to be coded. All zero is a baseline JPEG with colour at full size. */
typedef struct specimen {
    int across, down;    /**< How many of the first component's pixels share a colour. */
    J_COLOR_SPACE space; /**< As stored; 0 for YCbCr. */
    bool progressive, arithmetic, scan_each;
    unsigned restart; /**< The units between restart markers. */
    int orientation;  /**< For an EXIF segment; 0 for none. */
    bool png, interlaced;
    int png_type, png_depth;
} specimen;

static const specimen specimens[] = {
    {.across = 2, .down = 2},
    {.across = 2, .down = 1},
    {.across = 1, .down = 2},
    {.across = 4, .down = 1},
    {0},
    {.space = JCS_GRAYSCALE},
    {.space = JCS_GRAYSCALE, .across = 2, .down = 2},
    {.space = JCS_RGB},
    {.space = JCS_CMYK},
    {.space = JCS_YCCK, .across = 2, .down = 2},
    {.across = 2, .down = 2, .restart = 2},
    {.across = 2, .down = 2, .progressive = true},
    {.across = 2, .down = 2, .scan_each = true},
#ifdef C_ARITH_CODING_SUPPORTED
    {.arithmetic = true},
#endif
    {.across = 2, .down = 2, .orientation = 7},
    {.png = true, .png_type = PNG_COLOR_TYPE_RGB, .png_depth = 8},
    {.png = true, .png_type = PNG_COLOR_TYPE_GRAY, .png_depth = 16},
    {.png = true, .png_type = PNG_COLOR_TYPE_RGB_ALPHA, .png_depth = 8, .interlaced = true},
};

enum {
    NUM_SPECIMENS = sizeof specimens / sizeof *specimens,
    PLAIN_JPEG = 0,
    ALPHA_PNG = NUM_SPECIMENS - 1,
    MOST_SPECIMEN_WIDTH = 100
};

static inline void draw_noise(uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)draw(0, 255);
}

static inline void write_exif(j_compress_ptr jpeg, int orientation) {
    /* Little-endian, with another tag before the orientation. */
    JOCTET exif[] = "Exif\0\0II*\0\10\0\0\0\2\0\0\1\3\0\1\0\0\0\5\0\0\0\22\1\3\0\1\0\0\0?\0\0";
    exif[sizeof exif - 4] = (JOCTET)orientation;
    jpeg_write_marker(jpeg, JPEG_COM, exif, sizeof exif); /* A segment that is skipped. */
    jpeg_write_marker(jpeg, JPEG_APP0 + 1, exif + 1, sizeof exif - 1); /* One that is not EXIF. */
    jpeg_write_marker(jpeg, JPEG_APP0 + 1, exif, sizeof exif);
}

static inline void write_specimen_jpeg(specimen kind, uint32_t width, uint32_t height,
                                       mxr_buffer *file) {
    static const jpeg_scan_info scans[] = {
        {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = NULL, row[4 * MOST_SPECIMEN_WIDTH];
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_width = width;
    jpeg.image_height = height;
    jpeg.input_components = 4;
    jpeg.in_color_space =
        kind.space == JCS_CMYK || kind.space == JCS_YCCK ? JCS_CMYK : JCS_EXT_RGBX;
    jpeg_set_defaults(&jpeg);
    if (kind.space) jpeg_set_colorspace(&jpeg, kind.space);
    jpeg.comp_info[0].h_samp_factor = kind.across ? kind.across : 1;
    jpeg.comp_info[0].v_samp_factor = kind.down ? kind.down : 1;
    jpeg.restart_interval = kind.restart;
    jpeg.arith_code = kind.arithmetic;
    if (kind.progressive) jpeg_simple_progression(&jpeg);
    if (kind.scan_each) jpeg.scan_info = scans, jpeg.num_scans = 3;

    jpeg_start_compress(&jpeg, TRUE);
    if (kind.orientation) write_exif(&jpeg, kind.orientation);
    for (uint32_t y = 0; y < height; y++) {
        draw_noise(row, sizeof row);
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){row}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    CHECK_OK(mxr_buffer_append(file, bytes, size, NULL));
    free(bytes);
}

static inline void append_specimen_bytes(png_structp png, png_bytep bytes, size_t count) {
    CHECK_OK(mxr_buffer_append(png_get_io_ptr(png), bytes, count, NULL));
}

static inline void write_specimen_png(specimen kind, uint32_t width, uint32_t height,
                                      mxr_buffer *file) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, file, append_specimen_bytes, NULL);
    png_set_IHDR(png, info, width, height, kind.png_depth, kind.png_type, kind.interlaced, 0, 0);
    png_write_info(png, info);
    uint8_t row[4 * MOST_SPECIMEN_WIDTH];
    for (uint32_t left = height * (uint32_t)png_set_interlace_handling(png); left > 0; left--) {
        draw_noise(row, sizeof row);
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
}

/** \brief Makes a file of noise, in which any pixel that is misplaced or blended wrongly shows. */
static inline mxr_buffer make_specimen(specimen kind, uint32_t width, uint32_t height) {
    mxr_buffer file = {0};
    CHECK(width <= MOST_SPECIMEN_WIDTH);
    (kind.png ? write_specimen_png : write_specimen_jpeg)(kind, width, height, &file);
    return file;
}

/** \brief Makes one sample with a transform of its own. */
static inline mxr_status transform_once(const mxr_image_transform_config *config, const void *data,
                                        size_t size, uint64_t seed, void *sample) {
    mxr_image_transform *transform;
    CHECK_OK(mxr_image_transform_create(config, &transform, NULL));
    mxr_status status = mxr_image_transform_apply(transform, data, size, seed, sample, NULL);
    mxr_image_transform_destroy(transform);
    return status;
}

#endif

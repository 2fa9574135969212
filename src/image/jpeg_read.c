/**
 * \file
 * \brief Decodes a window of a JPEG, and proves that the whole file is there.
 *
 * Decoding has two halves. The first unpacks Huffman codes into coefficients. It has to run from
 * the start, since no code says where a later one begins. The second turns coefficients into
 * pixels, and can be left out for every block outside the window.
 *
 * The first half could stop below the window, but here it runs on to the last row. Nothing cheaper
 * can tell a whole file from a cut one: a whole file may lack its end marker, and a cut one may
 * have been given a new marker. So the verdict on a file never depends on the crop.
 */
#include "image/decoder.h"
#include "image/orientation.h"

#include <string.h>

static const uint8_t end_marker[] = {0xff, JPEG_EOI};

static void do_nothing(j_decompress_ptr jpeg) {
    (void)jpeg;
}

/** \brief Answers a request for bytes past the file's end with the end marker that it may lack. */
static boolean supply_end_marker(j_decompress_ptr jpeg) {
    mxr_escape *escape = jpeg->client_data;
    escape->ran_out = true;
    jpeg->src->next_input_byte = end_marker;
    jpeg->src->bytes_in_buffer = sizeof end_marker;
    return TRUE;
}

static void skip_bytes(j_decompress_ptr jpeg, long count) {
    size_t left = jpeg->src->bytes_in_buffer;
    size_t skipped = (size_t)count < left ? (size_t)count : left;
    jpeg->src->next_input_byte += skipped;
    jpeg->src->bytes_in_buffer -= skipped;
}

/** A scan of a few bytes can make libjpeg visit every block, so many scans could take hours. */
static void limit_scans(j_common_ptr codec) {
    mxr_escape *escape = codec->client_data;
    if (((j_decompress_ptr)codec)->input_scan_number > MXR_IMAGE_MAX_SCANS)
        mxr_escape_with(escape, mxr_fail(escape->error, MXR_OUT_OF_RANGE,
                                         "the JPEG has more than %d scans", MXR_IMAGE_MAX_SCANS));
}

static uint32_t find_orientation(j_decompress_ptr jpeg) {
    for (jpeg_saved_marker_ptr segment = jpeg->marker_list; segment; segment = segment->next) {
        uint32_t orientation = mxr_exif_orientation(segment->data, segment->data_length);
        if (orientation) return orientation;
    }
    return 1;
}

/** Connects libjpeg to the file and to our callbacks, and lets it read up to the first scan. */
mxr_status mxr_jpeg_open(mxr_decoder *decoder) {
    j_decompress_ptr jpeg = &decoder->jpeg;
    jpeg->err = mxr_jpeg_errors(&decoder->errors);
    jpeg->client_data = &decoder->escape;
    jpeg_create_decompress(jpeg);

    jpeg->src = &decoder->source;
    jpeg->src->init_source = jpeg->src->term_source = do_nothing;
    jpeg->src->fill_input_buffer = supply_end_marker;
    jpeg->src->skip_input_data = skip_bytes;
    jpeg->src->resync_to_restart = jpeg_resync_to_restart;
    jpeg->progress = &decoder->progress;
    jpeg->progress->progress_monitor = limit_scans;

    jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(jpeg, TRUE);
    if (decoder->escape.ran_out) mxr_escape_cut(&decoder->escape, "JPEG");
    decoder->info.width = jpeg->image_width;
    decoder->info.height = jpeg->image_height;
    decoder->info.channels = jpeg->num_components == 1 ? 1 : 3;
    decoder->info.orientation = find_orientation(jpeg);
    return MXR_OK;
}

/**
 * \brief Moves the coded data to a buffer that goes on after it.
 *
 * libjpeg-turbo has a fast Huffman decoder that never looks for the end of its buffer, and uses it
 * only while 512 bytes remain for each block of a unit. The last 3 kB of a photograph would go to
 * the slow one, and that is most of a face or a thumbnail. Neither decoder passes the end marker.
 */
static mxr_status make_room_after_data(mxr_decoder *decoder) {
    enum {
        ROOM = 512 * D_MAX_BLOCKS_IN_MCU
    };
    size_t size = decoder->source.bytes_in_buffer;
    MXR_TRY(mxr_buffer_reserve(&decoder->spare, (uint64_t)size + ROOM, decoder->escape.error));
    uint8_t *copy = decoder->spare.data;
    memcpy(copy, decoder->source.next_input_byte, size);
    memset(copy + size, 0, ROOM);
    memcpy(copy + size, end_marker, sizeof end_marker);
    decoder->source.next_input_byte = copy;
    decoder->source.bytes_in_buffer = size + ROOM;
    return MXR_OK;
}

/**
 * \brief Tells whether a file of several scans, all of them read, has lost its last ones.
 *
 * A cut between two scans draws no warning. It shows as a component that no scan has touched, or as
 * coefficients whose low bits never came. An encoder may leave those bits out on purpose, but then
 * it ends the file with the marker.
 */
static bool lacks_scans(const mxr_decoder *decoder) {
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    for (int c = 0; c < jpeg->num_components; c++) {
        if (!jpeg->comp_info[c].quant_table) return true;
        if (!jpeg->progressive_mode || !decoder->escape.ran_out) continue;
        for (int k = 0; k < DCTSIZE2; k++)
            if (jpeg->coef_bits[c][k] != 0) return true;
    }
    return false;
}

static J_COLOR_SPACE colour_space(mxr_pixel_format format) {
    if (format.channels == 1) return JCS_GRAYSCALE;
    if (format.channels == 3) return format.bgr ? JCS_EXT_BGR : JCS_EXT_RGB;
    return format.bgr ? JCS_EXT_BGRA : JCS_EXT_RGBA;
}

/**
 * \brief Turns a patch of inks into the format asked for, in place.
 *
 * A JPEG stores an ink as the light that it lets through, so red is cyan's light dimmed by black's.
 * The rounding is OpenCV's. No pixel grows, so none is overwritten before it is read.
 */
static void convert_inks(mxr_pixel_format format, mxr_patch *patch) {
    size_t count = (size_t)patch->rect.width * (size_t)patch->rect.height;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *inks = patch->pixels + 4 * i;
        uint8_t light[4] = {[3] = 255};
        for (int c = 0; c < 3; c++)
            light[c] = (uint8_t)(inks[3] - ((255 - inks[c]) * inks[3] >> 8));

        uint8_t *pixel = patch->pixels + format.channels * i;
        if (format.channels == 1) {
            *pixel = mxr_grey(light[0], light[1], light[2]);
            continue;
        }
        memcpy(pixel, light, format.channels);
        if (format.bgr) pixel[0] = light[2], pixel[2] = light[0];
    }
    patch->pixel_size = format.channels;
    patch->stride = (size_t)patch->rect.width * format.channels;
}

/**
 * \brief Tells libjpeg which columns to make, and gives the wider window that it will deliver.
 *
 * Colour is often stored at half size, and a pixel's colour is then blended from its neighbours'.
 * libjpeg takes the window's edge for the image's, so a margin keeps that edge away from the pixels
 * that are used. It also stops blending in a very narrow window, which the margin prevents.
 */
static mxr_rect choose_columns(j_decompress_ptr jpeg, mxr_rect window) {
    enum {
        MARGIN = 4
    };
    int32_t width = (int32_t)jpeg->output_width;
    JDIMENSION first = (JDIMENSION)mxr_clamp(window.x - MARGIN, 0, width);
    JDIMENSION count = (JDIMENSION)mxr_clamp(window.x + window.width + MARGIN, 0, width) - first;
    jpeg_crop_scanline(jpeg, &first, &count);
    return (mxr_rect){(int32_t)first, window.y, (int32_t)count, window.height};
}

/**
 * \brief Fills a patch, and unpacks the codes above and below it.
 *
 * Asked to skip to the very end, libjpeg would not look at the data. So it is asked to stop one row
 * short, and that last row is read into `spare_row`.
 */
static void read_rows(j_decompress_ptr jpeg, const mxr_patch *patch, uint8_t *spare_row) {
    if (patch->rect.y > 0) jpeg_skip_scanlines(jpeg, (JDIMENSION)patch->rect.y);
    for (int32_t y = 0; y < patch->rect.height;) {
        JSAMPROW rows[MAX_SAMP_FACTOR];
        int32_t count = mxr_clamp(patch->rect.height - y, 1, MAX_SAMP_FACTOR);
        for (int32_t i = 0; i < count; i++)
            rows[i] = mxr_patch_row(patch, y + i);
        y += (int32_t)jpeg_read_scanlines(jpeg, rows, (JDIMENSION)count);
    }
    JDIMENSION below = jpeg->output_height - jpeg->output_scanline;
    if (below > 1) jpeg_skip_scanlines(jpeg, below - 1);
    if (below > 0) jpeg_read_scanlines(jpeg, &spare_row, 1);
}

/**
 * Only the common kind of file, with one scan of Huffman codes, is decoded by the window. A file of
 * several scans is unpacked whole before its first row, so little would be saved. Arithmetic codes
 * may rightly stop early, and in such a file only the end marker shows that nothing is lost.
 *
 * \meets{PIXEL-WHOLE}
 */
mxr_status mxr_jpeg_read(mxr_decoder *decoder, mxr_pixel_format format, mxr_rect window,
                         mxr_buffer *store, mxr_patch *patch) {
    j_decompress_ptr jpeg = &decoder->jpeg;
    bool has_inks = jpeg->num_components == 4;
    bool is_common = !jpeg_has_multiple_scans(jpeg) && !jpeg->arith_code;
    if (is_common) MXR_TRY(make_room_after_data(decoder));

    jpeg->out_color_space = has_inks ? JCS_CMYK : colour_space(format);
    jpeg_start_decompress(jpeg);
    if (lacks_scans(decoder)) mxr_escape_cut(&decoder->escape, "JPEG");

    mxr_rect all = {0, 0, (int32_t)jpeg->output_width, (int32_t)jpeg->output_height};
    MXR_TRY(mxr_patch_make(store, is_common ? choose_columns(jpeg, window) : all,
                           (size_t)jpeg->output_components, patch, decoder->escape.error));
    read_rows(jpeg, patch, jpeg->mem->alloc_large((j_common_ptr)jpeg, JPOOL_IMAGE, patch->stride));
    if (jpeg->arith_code && decoder->escape.ran_out) mxr_escape_cut(&decoder->escape, "JPEG");

    if (has_inks) convert_inks(format, patch);
    return MXR_OK;
}

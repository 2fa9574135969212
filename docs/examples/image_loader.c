/**
 * \file
 * \brief Packs ten JPEG images, trains on them for two epochs, and resumes from a checkpoint.
 */
#undef NDEBUG
#include <mxref/image_loader.h>
#include <mxref/mxref.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

#define PACK "image_loader_example.rec"

/** Writes ten grey images of two classes. */
static void write_pack(void) {
    mxr_recordio_writer *writer;
    mxr_status status = mxr_recordio_writer_open(PACK, NULL, &writer, NULL);
    for (uint8_t i = 0; i < 10 && status == MXR_OK; i++) {
        uint8_t pixels[48][64], record[4096];
        memset(pixels, 20 * i, sizeof pixels);
        mxr_image_view grey = {.pixels = pixels, .width = 64, .height = 48, .channels = 1};
        mxr_image_file jpeg;
        status = mxr_image_encode(&grey, &(mxr_image_encode_options){.format = MXR_IMAGE_JPEG},
                                  &jpeg, NULL);
        assert(status == MXR_OK);
        status =
            mxr_image_record_pack(&(mxr_image_header){.label = i % 2, .id = i},
                                  (mxr_blob){jpeg.data, jpeg.size}, record, sizeof record, NULL);
        assert(status == MXR_OK);
        status = mxr_recordio_writer_write(writer, record, MXR_IMAGE_HEADER_SIZE + jpeg.size, NULL);
        mxr_image_file_destroy(&jpeg);
    }
    assert(status == MXR_OK);
    status = mxr_recordio_writer_close(writer, NULL);
    assert(status == MXR_OK);
}

/** Reads two epochs, then hands its place to a new loader. */
int main(void) {
    write_pack();

    //! [epochs]
    mxr_image_loader_config config = {.uri = PACK,
                                      .transform = mxr_image_transform_defaults(3, 32, 32),
                                      .batch_size = 4,
                                      .num_parts = 1,
                                      .shuffle = true,
                                      .num_threads = 2};
    config.transform.rand_crop = config.transform.rand_mirror = true;
    mxr_image_loader *loader;
    mxr_error error;
    mxr_status status = mxr_image_loader_create(&config, &loader, &error);
    assert(status == MXR_OK);

    mxr_data_batch batch = {0};
    for (int epoch = 0; epoch < 2; epoch++) {
        size_t samples = 0;
        while ((status = mxr_image_loader_next(loader, &batch, &error)) == MXR_OK)
            samples += batch.size - batch.pad_num; /* batch.data is float32 of (4,3,32,32). */
        assert(status == MXR_END && samples == 10);
        mxr_image_loader_before_first(loader);
    }
    //! [epochs]

    mxr_position checkpoint;
    mxr_image_loader_save_position(loader, &checkpoint);
    mxr_image_loader_destroy(loader);
    status = mxr_image_loader_create(&config, &loader, &error);
    if (status == MXR_OK) status = mxr_image_loader_restore_position(loader, &checkpoint, &error);
    assert(status == MXR_OK && mxr_image_loader_epoch(loader) == 2);

    mxr_data_batch_destroy(&batch);
    mxr_image_loader_destroy(loader);
    return remove(PACK);
}

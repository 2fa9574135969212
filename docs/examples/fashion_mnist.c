/**
 * \file
 * \brief The whole data path on Fashion-MNIST: pack, split, shuffle, batch, pool.
 *
 *     fashion_mnist IMAGES LABELS PACK.rec POOLED
 *
 * IMAGES and LABELS are the data set's files, unzipped. For each image that a worker sees, POOLED
 * gets its id, its label and its pooled pixels, which fashion_mnist_check.py compares with NumPy.
 */
#include <mxref/mxref.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 28,
    PIXELS = SIDE * SIDE,
    POOLED = PIXELS / 4,
    WORKERS = 4,
    BATCH = 128
};

static mxr_error error;

static void must(mxr_status status) {
    if (status == MXR_OK) return;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

static FILE *open_at(const char *path, const char *mode, long offset) {
    FILE *file = fopen(path, mode);
    if (file && fseek(file, offset, SEEK_SET) == 0) return file;
    perror(path);
    exit(EXIT_FAILURE);
}

static void pack(const char *images_path, const char *labels_path, const char *pack_path) {
    /* After headers of 16 and 8 bytes, the files hold one byte for each pixel and each label. */
    FILE *images = open_at(images_path, "rb", 16), *labels = open_at(labels_path, "rb", 8);
    mxr_recordio_writer *writer;
    must(mxr_recordio_writer_open(pack_path, NULL, &writer, &error));

    uint8_t pixels[PIXELS], label, record[MXR_IMAGE_HEADER_SIZE + PIXELS];
    mxr_image_header header = {0};
    for (; fread(pixels, PIXELS, 1, images) && fread(&label, 1, 1, labels); header.id++) {
        header.label = label;
        must(mxr_image_record_pack(&header, (mxr_blob){pixels, PIXELS}, record, sizeof record,
                                   &error));
        must(mxr_recordio_writer_write(writer, record, sizeof record, &error));
    }
    must(mxr_recordio_writer_close(writer, &error));
    fclose(images);
    fclose(labels);
    printf("packed %llu images into %s\n", (unsigned long long)header.id, pack_path);
}

static void pool(const mxr_data_batch *batch, FILE *out) {
    mxr_pad_stride_info halve = mxr_pad_stride_info_make(2, 2, 0, 0, MXR_POOL_CEIL);
    mxr_pool_config layer = {.src = {4, {SIDE, SIDE, 1, BATCH}},
                             .info = mxr_pooling_layer_info_make(MXR_POOL_MAX, 2, halve)};
    static float pooled[BATCH][POOLED];
    must(mxr_pool_run(&layer, batch->data.data, (size_t)BATCH * PIXELS, *pooled,
                      (size_t)BATCH * POOLED, &error));

    for (size_t row = 0; row < batch->size - batch->pad_num; row++) {
        fwrite(&batch->index[row], sizeof(int64_t), 1, out);
        fwrite((const float *)batch->label.data + row, sizeof(float), 1, out);
        fwrite(pooled[row], sizeof(float), POOLED, out);
    }
}

/** One epoch of one worker. Workers share nothing, and could as well be on four machines. */
static void work(const char *pack_path, uint32_t worker, FILE *out) {
    mxr_split_config input = {
        .uri = pack_path, .type = MXR_SPLIT_RECORDIO, .part_index = worker, .num_parts = WORKERS};
    mxr_shuffle_config shuffle = {.num_shuffle_parts = 64, .seed = 7};
    mxr_image_source source = {.format.data_shape = MXR_SHAPE_INIT(1, SIDE, SIDE),
                               .payload_type = MXR_UINT8};
    mxr_batch_config config = {.batch_size = BATCH};
    mxr_batch_loader *loader;
    must(mxr_input_split_shuffle_create(&input, &shuffle, &source.split, &error));
    must(mxr_batch_loader_create_from_images(&config, &source, &loader, &error));

    const mxr_data_batch *batch;
    mxr_status status;
    size_t batches = 0, images = 0;
    long long first = -1;
    for (; (status = mxr_batch_loader_next(loader, &batch, &error)) == MXR_OK; batches++) {
        if (batches == 0) first = batch->index[0];
        images += batch->size - batch->pad_num;
        pool(batch, out);
    }
    if (status != MXR_END) must(status);
    printf("worker %u: %zu images in %zu batches, starting at image %lld\n", (unsigned)worker,
           images, batches, first);
    mxr_batch_loader_destroy(loader);
    mxr_input_split_destroy(source.split);
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fprintf(stderr, "usage: %s IMAGES LABELS PACK.rec POOLED\n", argv[0]);
        return 2;
    }
    pack(argv[1], argv[2], argv[3]);
    FILE *out = open_at(argv[4], "wb", 0);
    for (uint32_t worker = 0; worker < WORKERS; worker++)
        work(argv[3], worker, out);
    return ferror(out) || fclose(out) ? EXIT_FAILURE : EXIT_SUCCESS;
}

/**
 * \file
 * \brief The whole data path on JPEG photographs: pack, InputSplitShuffle, DataBatch, YOLOv2's
 * first pooling layer.
 *
 *     photographs PACK.rec PHOTO.jpg...
 *
 * Two workers each load their part. Every row that they pool is then held against the photograph
 * that its index names, decoded straight from its file and pooled by four comparisons.
 */
#include <mxref/image_loader.h>
#include <mxref/mxref.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 416,
    VALUES = 3 * SIDE * SIDE,
    WORKERS = 2,
    BATCH = 4,
    MOST_PHOTOS = 1000
};

static mxr_error error;
static char **photos;
static int times_seen[MOST_PHOTOS], wrong_rows;
static bool was_shuffled;

static void must(mxr_status status) {
    if (status == MXR_OK) return;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

/** Reads a file to just after the room for a record's header. It is lent until the next call. */
static mxr_blob read_photo(const char *path, uint8_t **record) {
    static uint8_t room[32 << 20];
    FILE *file = fopen(path, "rb");
    size_t size =
        file ? fread(room + MXR_IMAGE_HEADER_SIZE, 1, sizeof room - MXR_IMAGE_HEADER_SIZE, file)
             : 0;
    if (!file || !feof(file) || fclose(file)) {
        fprintf(stderr, "%s cannot be read, or has 32 MiB or more\n", path);
        exit(EXIT_FAILURE);
    }
    *record = room;
    return (mxr_blob){room + MXR_IMAGE_HEADER_SIZE, size};
}

/** Stores each file as it is, with its number as id and label. */
static void pack(const char *path, int count) {
    mxr_recordio_writer *writer;
    must(mxr_recordio_writer_open(path, NULL, &writer, &error));
    for (int i = 0; i < count; i++) {
        uint8_t *record;
        size_t size = MXR_IMAGE_HEADER_SIZE + read_photo(photos[i], &record).size;
        must(mxr_image_record_pack(&(mxr_image_header){.label = i, .id = (uint64_t)i},
                                   (mxr_blob){0}, record, size, &error));
        must(mxr_recordio_writer_write(writer, record, size, &error));
    }
    must(mxr_recordio_writer_close(writer, &error));
    printf("packed %d photographs into %s\n", count, path);
}

/** Gives the first layer of YOLOV2PoolingLayerDataset, for a batch of RGB planes. */
static mxr_pool_config first_layer_of_yolo(void) {
    mxr_pooling_dataset *layers;
    mxr_pooling_row row;
    must(mxr_pooling_dataset_create("YOLOV2", NULL, &layers, &error));
    mxr_pooling_iterator first = mxr_pooling_dataset_begin(layers);
    must(mxr_pooling_iterator_get(&first, &row));
    mxr_pooling_dataset_destroy(layers);
    return (mxr_pool_config){.src = {4, {SIDE, SIDE, 3, BATCH}}, .info = row.info};
}

/** Tells whether a pooled row is the given photograph, without the pack, the loader or the layer.
 */
static bool shows(const float *pooled, const char *path, const mxr_image_transform_config *steps) {
    static float image[3 * SIDE][SIDE];
    uint8_t *record;
    mxr_blob file = read_photo(path, &record);
    mxr_image_transform *transform;
    must(mxr_image_transform_create(steps, &transform, &error));
    must(mxr_image_transform_apply(transform, file.data, file.size, 0, image, &error));
    mxr_image_transform_destroy(transform);
    for (size_t y = 0; y < (size_t)3 * SIDE; y += 2)
        for (size_t x = 0; x < SIDE; x += 2)
            if (*pooled++ != fmaxf(fmaxf(image[y][x], image[y][x + 1]),
                                   fmaxf(image[y + 1][x], image[y + 1][x + 1])))
                return false;
    return true;
}

/** One epoch of one worker. Workers share nothing, and could as well be on two machines. */
static void work(const char *pack_path, uint32_t worker) {
    mxr_image_loader_config config = {.uri = pack_path,
                                      .transform = mxr_image_transform_defaults(3, SIDE, SIDE),
                                      .batch_size = BATCH,
                                      .part_index = worker,
                                      .num_parts = WORKERS,
                                      .shuffle_chunk_size = 256 << 10,
                                      .num_threads = 2};
    config.transform.resize = SIDE;
    config.transform.scale = 1.0f / 255;
    mxr_pool_config layer = first_layer_of_yolo();
    mxr_image_loader *loader;
    must(mxr_image_loader_create(&config, &loader, &error));

    static float pooled[BATCH][VALUES / 4];
    mxr_data_batch batch = {0};
    mxr_status status;
    while ((status = mxr_image_loader_next(loader, &batch, &error)) == MXR_OK) {
        must(mxr_pool_run(&layer, batch.data.data, (size_t)BATCH * VALUES, *pooled,
                          (size_t)BATCH * VALUES / 4, &error));
        printf("worker %u:", (unsigned)worker);
        for (size_t row = 0; row < batch.size - batch.pad_num; row++) {
            int64_t id = batch.index[row];
            const char *slash = strrchr(photos[id], '/');
            printf(" %s", slash ? slash + 1 : photos[id]);
            times_seen[id]++;
            was_shuffled |= row > 0 && id < batch.index[row - 1];
            wrong_rows += !shows(pooled[row], photos[id], &config.transform);
        }
        printf(batch.pad_num ? ", and %zu of filler\n" : "\n", batch.pad_num);
    }
    if (status != MXR_END) must(status);
    mxr_data_batch_destroy(&batch);
    mxr_image_loader_destroy(loader);
}

static bool claim(bool holds, const char *what) {
    printf("%s  %s\n", holds ? "yes" : "NO ", what);
    return holds;
}

/** Packs, lets each worker read its part, and says what was found. */
int main(int argc, char **argv) {
    int count = argc - 2, seen_once = 0;
    if (count < WORKERS || count > MOST_PHOTOS) {
        fprintf(stderr, "usage: %s PACK.rec PHOTO.jpg... (%d to %d)\n", argv[0], WORKERS,
                MOST_PHOTOS);
        return 2;
    }
    photos = argv + 2;
    pack(argv[1], count);
    for (uint32_t worker = 0; worker < WORKERS; worker++)
        work(argv[1], worker);
    for (int i = 0; i < count; i++)
        seen_once += times_seen[i] == 1;

    puts("");
    bool holds = claim(seen_once == count, "each photograph came exactly once");
    holds &= claim(was_shuffled, "InputSplitShuffle changed the order");
    holds &= claim(wrong_rows == 0, "each pooled 3x208x208 image is that of its own file");
    return holds ? EXIT_SUCCESS : EXIT_FAILURE;
}

/**
 * \file
 * \brief mxref's side of the benchmarks that work in memory; classes_peers.cc has the other.
 */
#include "classes.h"
#include "must.h"

#include <mxref/image_codec.h>

static void make_shape(mxr_shape *shape, uint32_t rank) {
    uint32_t extents[MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++)
        extents[axis] = axis + 2;
    must(mxr_shape_assign(shape, extents, rank, &error));
}

static tally copy_shapes(const char *file, const char *rank) {
    (void)file;
    mxr_shape shape = {0};
    make_shape(&shape, number_in(rank));
    tally seen = {0};
    for (uint64_t size; seen.count < STEPS / 8; seen.count++, seen.sum += size) {
        mxr_shape copy = {0};
        must(mxr_shape_copy(&copy, &shape, &error));
        must(mxr_shape_size(&copy, &size, &error));
        mxr_shape_destroy(&copy);
    }
    mxr_shape_destroy(&shape);
    return seen;
}

static tally spell_shapes(const char *file, const char *rank) {
    (void)file;
    mxr_shape shape = {0};
    make_shape(&shape, number_in(rank));
    tally seen = {0};
    for (char text[12 * MAX_RANK]; seen.count < STEPS / 256; seen.count++) {
        size_t length = mxr_shape_format(&shape, text, sizeof text), consumed;
        must(mxr_shape_parse(&shape, text, length, &consumed, &error));
        seen.sum += mxr_shape_ndim(&shape);
    }
    mxr_shape_destroy(&shape);
    return seen;
}

static tally shuffle(const char *file, const char *length) {
    (void)file;
    uint32_t count = number_in(length), *values = zeros(count, sizeof *values);
    for (uint32_t i = 0; i < count; i++)
        values[i] = i;
    mxr_mt19937 generator;
    mxr_mt19937_seed(&generator, 0);
    tally seen = {0};
    for (; seen.count < STEPS / 2; seen.count += count, seen.sum += values[0])
        must(mxr_mt19937_shuffle(&generator, MXR_STDLIB_LIBSTDCXX_11, values, count, &error));
    free(values);
    return seen;
}

static tally batch_arrays(const char *file, const char *row_size) {
    (void)file;
    uint32_t size = number_in(row_size), rows = rows_of(size);
    uint8_t *data = (uint8_t *)memset(zeros(rows, size), 1, (size_t)rows * size);
    const mxr_shape shape = MXR_SHAPE_INIT(rows, size);
    const mxr_array_source source = {.data = {.data = data, .shape = &shape, .dtype = MXR_UINT8}};
    mxr_batch_loader *loader;
    must(mxr_batch_loader_create_from_arrays(&(mxr_batch_config){.batch_size = BATCH_SIZE}, &source,
                                             &loader, &error));
    tally seen = {0};
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        for (const mxr_data_batch *batch; must(mxr_batch_loader_next(loader, &batch, &error));)
            touch(&seen, batch->data.data);
        must(mxr_batch_loader_before_first(loader, &error));
    }
    mxr_batch_loader_destroy(loader);
    free(data);
    return seen;
}

static tally pool(const char *file, const char *side_text) {
    (void)file;
    uint32_t side = number_in(side_text);
    mxr_pad_stride_info windows = mxr_pad_stride_info_make(2, 2, 0, 0, MXR_POOL_FLOOR);
    const mxr_pool_config config = {.src = {2, {side, side}},
                                    .info = mxr_pooling_layer_info_make(MXR_POOL_MAX, 3, windows)};
    mxr_pool_sizes sizes;
    must(mxr_pool_measure(&config, &sizes, &error));
    float *input = ramp(sizes.input_count), *output = zeros(sizes.output_count, sizeof *output);
    tally seen = {0};
    for (; seen.count < 4 * (uint64_t)STEPS; seen.count += sizes.input_count) {
        must(mxr_pool_run(&config, input, sizes.input_count, output, sizes.output_count, &error));
        seen.sum += (uint64_t)output[sizes.output_count - 1];
    }
    free(input);
    free(output);
    return seen;
}

static tally decode(const char *file, const char *repeats) {
    static unsigned char bytes[MAX_FILE_SIZE];
    size_t size = read_file(file, bytes);
    tally seen = {0};
    for (mxr_image image; seen.count < number_in(repeats); mxr_image_destroy(&image)) {
        must(mxr_image_decode(bytes, size, NULL, &image, &error));
        touch(&seen, image.pixels);
    }
    return seen;
}

int main(int argc, char **argv) {
    static const job jobs[] = {{"shape", copy_shapes}, {"text", spell_shapes},
                               {"shuffle", shuffle},   {"arrays", batch_arrays},
                               {"pool", pool},         {"decode", decode}};
    return run_job(jobs, sizeof jobs / sizeof *jobs, argc, argv);
}

/**
 * \file
 * \brief What the tests of limits ask of the library itself, with no driver's budget in the way.
 *
 * `library_jobs NAME SIZE` runs one job. It exits with 0 if the library did as the job expects.
 */
#include "core/tests/check.h"

#include <string.h>

static void *zeros(size_t count, size_t size) {
    void *block = calloc(count, size);
    CHECK(block);
    return block;
}

/* Each of these goes one past a limit, and then uses the same object for a small job. */

static void refuse_rank(uint32_t limit) {
    uint32_t *extents = zeros(limit + 1, sizeof *extents);
    mxr_shape shape = {0};
    CHECK_STATUS(mxr_shape_assign(&shape, extents, limit + 1, NULL), MXR_OUT_OF_RANGE);
    CHECK_OK(mxr_shape_assign(&shape, extents, limit, NULL));
    mxr_shape_destroy(&shape);
    free(extents);
}

static void refuse_array(uint32_t gibibytes) {
    mxr_shape past = MXR_SHAPE_INIT(gibibytes << 10, (1 << 20) + 1);
    mxr_shape at = MXR_SHAPE_INIT(gibibytes << 10, 1 << 20), small = MXR_SHAPE_INIT(3);
    mxr_ndarray array;
    CHECK_STATUS(mxr_ndarray_create(&past, MXR_UINT8, NULL, &array, NULL), MXR_OUT_OF_RANGE);
    CHECK_STATUS(mxr_ndarray_create(&at, MXR_UINT8, NULL, &array, NULL), MXR_NO_MEMORY);
    CHECK_OK(mxr_ndarray_create(&small, MXR_UINT8, NULL, &array, NULL));
    mxr_ndarray_destroy(&array);
}

static void refuse_batch(uint32_t limit) {
    const mxr_row_format format = {.data_shape = MXR_SHAPE_INIT(1)};
    mxr_data_batch batch;
    CHECK_STATUS(mxr_data_batch_create(&format, limit + 1, NULL, &batch, NULL), MXR_OUT_OF_RANGE);
    CHECK_OK(mxr_data_batch_create(&format, limit, NULL, &batch, NULL));
    mxr_data_batch_destroy(&batch);
}

static int discard_bytes(void *context, const void *bytes, size_t size, size_t *count) {
    (void)context, (void)bytes;
    *count = size;
    return 0;
}

static mxr_recordio_writer *open_writer(void) {
    static const mxr_byte_sink sink = {.context = NULL, .write = discard_bytes};
    mxr_recordio_writer *writer;
    CHECK_OK(mxr_recordio_writer_create(&sink, "nowhere", NULL, &writer, NULL));
    return writer;
}

static void refuse_record(uint32_t limit) {
    char *record = zeros(limit + 1, 1);
    mxr_recordio_writer *writer = open_writer();
    CHECK_STATUS(mxr_recordio_writer_write(writer, record, limit + 1, NULL), MXR_OUT_OF_RANGE);
    CHECK_OK(mxr_recordio_writer_write(writer, record, limit, NULL));
    CHECK(mxr_recordio_writer_tell(writer) == 8 + (uint64_t)limit + 1);
    CHECK_OK(mxr_recordio_writer_close(writer, NULL));
    free(record);
}

static int stat_made_up(void *context, const char *path, mxr_file_info *info) {
    (void)context;
    *info = (mxr_file_info){.kind = strchr(path, '/') ? MXR_FILE_REGULAR : MXR_FILE_DIRECTORY,
                            .size = 1};
    return 0;
}

static int list_made_up(void *count, const char *path, mxr_name_visitor *visit, void *visitor) {
    (void)path;
    int code = 0;
    for (uint32_t i = 0; code == 0 && i < *(uint32_t *)count; i++)
        code = visit(visitor, "part-00000-of-00000.rec");
    return code;
}

static void refuse_files(uint32_t limit) {
    uint32_t count = limit + 1;
    const mxr_byte_source source = {.context = &count, .stat = stat_made_up, .list = list_made_up};
    const mxr_split_config config = {.uri = "folder", .num_parts = 1, .source = &source};
    mxr_input_split *split;
    CHECK_STATUS(mxr_input_split_create(&config, &split, NULL), MXR_OUT_OF_RANGE);
    count = 3;
    CHECK_OK(mxr_input_split_create(&config, &split, NULL));
    mxr_input_split_destroy(split);
}

/* These grow with their size. */

static void write_mebibytes(uint32_t count) {
    const size_t size = (1 << 20) - 8;
    char *record = zeros(size, 1);
    mxr_recordio_writer *writer = open_writer();
    for (uint32_t i = 0; i < count; i++)
        CHECK_OK(mxr_recordio_writer_write(writer, record, size, NULL));
    CHECK(mxr_recordio_writer_tell(writer) == (uint64_t)count << 20);
    CHECK_OK(mxr_recordio_writer_close(writer, NULL));
    free(record);
}

static void load_csv(uint32_t columns) {
    const mxr_split_config config = {.uri = "a.csv", .num_parts = 1};
    mxr_csv_source source = {.format.data_shape = MXR_SHAPE_INIT(columns)};
    mxr_batch_loader *loader;
    const mxr_data_batch *batch;
    CHECK_OK(mxr_input_split_create(&config, &source.split, NULL));
    CHECK_OK(mxr_batch_loader_create_from_csv(&(mxr_batch_config){.batch_size = 4}, &source,
                                              &loader, NULL));
    mxr_status status;
    while ((status = mxr_batch_loader_next(loader, &batch, NULL)) == MXR_OK)
        CHECK(((const float *)batch->data.data)[columns - 1] == 0.25F);
    CHECK_STATUS(status, MXR_END);
    mxr_batch_loader_destroy(loader);
    mxr_input_split_destroy(source.split);
}

/** Pools ones in both layouts and by all three types, each of which must give ones. */
static void pool_ones(uint32_t width, uint32_t height, mxr_pooling_layer_info info) {
    mxr_pool_config config = {.src = {3, {width, height, 16}}, .info = info};
    config.info.exclude_padding = true;
    mxr_pool_sizes sizes;
    CHECK_OK(mxr_pool_measure(&config, &sizes, NULL));
    float *input = zeros(sizes.input_count, sizeof *input);
    float *output = zeros(sizes.output_count, sizeof *output);
    for (size_t i = 0; i < sizes.input_count; i++)
        input[i] = 1;
    for (int form = 0; form < 6; form++) {
        config.layout = (mxr_pool_layout)(form % 2);
        config.info.type = (mxr_pool_type)(form / 2);
        CHECK_OK(mxr_pool_run(&config, input, sizes.input_count, output, sizes.output_count, NULL));
        CHECK(output[0] > 0.999F && output[sizes.output_count - 1] < 1.001F);
    }
    free(input);
    free(output);
}

static void pool_wide_image(uint32_t width) {
    pool_ones(width, 64,
              (mxr_pooling_layer_info){
                  .size_x = 3, .size_y = 3, .pad_stride = {.stride_x = 2, .stride_y = 2}});
}

static void pool_wide_window(uint32_t width) {
    pool_ones(width + 7, 16,
              (mxr_pooling_layer_info){
                  .size_x = width, .size_y = 16, .pad_stride = {.stride_x = 1, .stride_y = 1}});
}

/** The window is nearly all padding, which must cost nothing. */
static void pool_padding(uint32_t side) {
    mxr_pad_stride_info at = mxr_pad_stride_info_make(1, 1, side / 2, side / 2, MXR_POOL_FLOOR);
    pool_ones(20, 20, (mxr_pooling_layer_info){.size_x = side, .size_y = side, .pad_stride = at});
}

/** A row of the table of jobs. */
#define JOB(name)                                                                                  \
    { #name, name }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(uint32_t size);
    } jobs[] = {JOB(refuse_rank),   JOB(refuse_array),    JOB(refuse_batch),
                JOB(refuse_record), JOB(refuse_files),    JOB(write_mebibytes),
                JOB(load_csv),      JOB(pool_wide_image), JOB(pool_wide_window),
                JOB(pool_padding)};
    CHECK(argc == 3);
    size_t job = 0;
    while (strcmp(argv[1], jobs[job].name) != 0)
        CHECK(++job < sizeof jobs / sizeof *jobs);
    jobs[job].run((uint32_t)strtoul(argv[2], NULL, 10));
    return EXIT_SUCCESS;
}

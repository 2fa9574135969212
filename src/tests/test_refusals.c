/**
 * \file
 * \brief What no vector can ask for: loaders that are set up wrongly, an unknown `MXREF_SIMD`, and
 * paths that are no files.
 */
#include "io/tests/fake_files.h"

#include <sys/stat.h>

static const mxr_batch_config one_row = {.batch_size = 1};

static mxr_input_split *open_part(fake_file *file, mxr_split_type type, uint32_t num_parts) {
    mxr_split_config config = {
        .uri = "fake", .type = type, .num_parts = num_parts, .source = &file->source};
    mxr_input_split *split;
    CHECK_OK(mxr_input_split_create(&config, &split, NULL));
    return split;
}

static void check_refused(mxr_csv_source source) {
    mxr_batch_loader *loader;
    CHECK_STATUS(mxr_batch_loader_create_from_csv(&one_row, &source, &loader, NULL),
                 MXR_INVALID_ARGUMENT);
}

static void loaders_refuse_the_wrong_splits(fake_file *file) {
    mxr_input_split *text = open_part(file, MXR_SPLIT_TEXT, 1);
    mxr_input_split *half = open_part(file, MXR_SPLIT_TEXT, 2);
    mxr_input_split *records = open_part(file, MXR_SPLIT_RECORDIO, 1);
    const mxr_image_source images[] = {
        {.split = NULL},
        {.split = text},
        {.format.data_type = MXR_INT8, .split = records, .payload_type = MXR_UINT8},
        {.format.data_type = MXR_INT8, .split = records, .payload_type = MXR_INT8}};
    mxr_batch_loader *loader = NULL;
    check_refused((mxr_csv_source){.split = NULL});
    check_refused((mxr_csv_source){.split = records});
    check_refused((mxr_csv_source){.split = text, .label_split = records});
    check_refused((mxr_csv_source){.split = text, .label_split = text});
    check_refused((mxr_csv_source){.split = text, .label_split = half});
    check_refused((mxr_csv_source){.split = text, .label_columns = (mxr_csv_label_columns)3});
    check_refused((mxr_csv_source){.split = text, .decimal_mark = (mxr_decimal_mark)3});
    for (size_t i = 0; i < sizeof images / sizeof *images; i++)
        CHECK_STATUS(mxr_batch_loader_create_from_images(&one_row, &images[i], &loader, NULL),
                     MXR_INVALID_ARGUMENT);
    mxr_batch_config unknown_tail = {.batch_size = 1, .tail = (mxr_batch_tail)3};
    CHECK_STATUS(mxr_batch_loader_create_from_csv(&unknown_tail, &(mxr_csv_source){.split = text},
                                                  &loader, NULL),
                 MXR_INVALID_ARGUMENT);
    CHECK(!loader);
    mxr_input_split_destroy(text);
    mxr_input_split_destroy(half);
    mxr_input_split_destroy(records);
}

static mxr_status no_rows(void *context, mxr_row *row, mxr_error *error) {
    (void)context, (void)row, (void)error;
    return MXR_END;
}

static void loaders_refuse_half_a_source(void) {
    mxr_batch_loader *loader;
    CHECK_STATUS(mxr_batch_loader_create(&one_row, &(mxr_row_source){0}, &loader, NULL),
                 MXR_INVALID_ARGUMENT);
    CHECK_STATUS(
        mxr_batch_loader_create(&one_row, &(mxr_row_source){.next = no_rows}, &loader, NULL),
        MXR_INVALID_ARGUMENT);
    CHECK_STATUS(
        mxr_batch_loader_create_from_arrays(&one_row, &(mxr_array_source){0}, &loader, NULL),
        MXR_INVALID_ARGUMENT);
}

/** Opening a pipe would wait for a writer for ever, and a device has no size. */
static void a_pipe_is_never_opened(void) {
    char folder[] = "test-refusals-XXXXXX";
    mxr_input_split *split;
    CHECK(mkdtemp(folder) && chdir(folder) == 0 && mkfifo("pipe", 0600) == 0);
    CHECK_STATUS(
        mxr_input_split_create(&(mxr_split_config){.uri = "pipe", .num_parts = 1}, &split, NULL),
        MXR_INVALID_ARGUMENT);
    CHECK_STATUS(
        mxr_input_split_create(&(mxr_split_config){.uri = ".", .num_parts = 1}, &split, NULL),
        MXR_NOT_FOUND);
    CHECK(remove("pipe") == 0 && chdir("..") == 0 && rmdir(folder) == 0);
}

static int refuse_name(void *count, const char *name) {
    (void)name;
    ++*(int *)count;
    return ENOMEM;
}

static void the_system_source_passes_failures_on(void) {
    const mxr_byte_source *posix = mxr_byte_source_posix();
    int visits = 0;
    size_t count;
    CHECK(posix->list(posix->context, ".", refuse_name, &visits) == ENOMEM && visits == 1);
    CHECK(posix->read(posix->context, -1, 0, &visits, 1, &count) == EBADF);
}

/** The writer's folder does not exist, so the status shows that it was not even tried. */
static void an_unknown_level_stops_every_constructor(fake_file *file) {
    mxr_recordio_writer *writer;
    mxr_recordio_reader *reader;
    mxr_record_index *index;
    mxr_input_split *split;
    mxr_split_config config = {.uri = "fake", .num_parts = 1, .source = &file->source};
    CHECK(setenv("MXREF_SIMD", "sse9", 1) == 0);
    CHECK_STATUS(mxr_recordio_writer_open("nowhere/a", NULL, &writer, NULL), MXR_INVALID_ARGUMENT);
    CHECK_STATUS(mxr_recordio_reader_open_memory((mxr_blob){"", 0}, NULL, &reader, NULL),
                 MXR_INVALID_ARGUMENT);
    CHECK_STATUS(mxr_record_index_parse((mxr_blob){"", 0}, NULL, &index, NULL),
                 MXR_INVALID_ARGUMENT);
    CHECK_STATUS(mxr_input_split_create(&config, &split, NULL), MXR_INVALID_ARGUMENT);
}

int main(void) {
    fake_file file;
    fake_init(&file);
    file.hole = 8;
    loaders_refuse_the_wrong_splits(&file);
    loaders_refuse_half_a_source();
    a_pipe_is_never_opened();
    the_system_source_passes_failures_on();
    an_unknown_level_stops_every_constructor(&file);
    fake_destroy(&file);
}

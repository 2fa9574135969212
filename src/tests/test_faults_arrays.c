/**
 * \file
 * \brief Every allocation and read fails in turn under shapes, batches, the loader with each of its
 * sources, and the pooling datasets.
 */
#include "io/tests/fake_files.h"
#include "io/tests/faults.h"

/** Six extents do not fit inline, so every copy of this shape allocates. */
static mxr_shape tall;

static mxr_status grow_shapes(rig *run, const void *text) {
    mxr_shape shape = {.allocator = &run->allocator}, copy = shape;
    mxr_status status = mxr_shape_copy(&shape, &tall, &run->error);
    if (status == MXR_OK) {
        status = mxr_shape_parse(&shape, text, strlen(text), NULL, &run->error);
        CHECK(mxr_shape_equal(&shape, &tall) == (status != MXR_OK));
    }
    if (status == MXR_OK) status = mxr_shape_copy(&copy, &shape, &run->error);
    if (status == MXR_OK) note(&run->log, mxr_shape_data(&copy), copy.ndim * sizeof(uint32_t));
    mxr_shape_destroy(&shape);
    mxr_shape_destroy(&copy);
    return status;
}

static mxr_status keep_batch(rig *run, const mxr_data_batch *batch) {
    mxr_data_batch copy;
    MXR_TRY(mxr_data_batch_clone(batch, &copy, &run->error));
    note(&run->log, copy.data.data, copy.data.num_bytes);
    note(&run->log, copy.label.data, copy.label.num_bytes);
    note(&run->log, copy.index, copy.size * sizeof *copy.index);
    note_number(&run->log, copy.pad_num);
    mxr_data_batch_destroy(&copy);
    return MXR_OK;
}

static mxr_status note_epoch(rig *run, mxr_batch_loader *loader) {
    const mxr_data_batch *batch;
    mxr_status status;
    while ((status = mxr_batch_loader_next(loader, &batch, &run->error)) == MXR_OK)
        MXR_TRY(keep_batch(run, batch));
    CHECK_STATUS(mxr_batch_loader_next(loader, &batch, NULL), status);
    return status;
}

/** A loader that has failed starts over, and must then give the whole epoch. */
static mxr_status drain(rig *run, mxr_batch_loader *loader, mxr_batch_tail tail) {
    mxr_status status = note_epoch(run, loader);
    if (tail != MXR_TAIL_ROUND && is_worth_retrying(run, status)) {
        run->log.size = 0;
        CHECK_OK(mxr_batch_loader_before_first(loader, NULL));
        status = note_epoch(run, loader);
    }
    mxr_batch_loader_destroy(loader);
    return status;
}

static mxr_batch_config pairs(rig *run, mxr_batch_tail tail) {
    return (mxr_batch_config){.batch_size = 2, .tail = tail, .allocator = &run->allocator};
}

static mxr_status load_arrays(rig *run, const void *elements) {
    mxr_ndarray_view view = {elements, &tall, MXR_UINT8};
    mxr_batch_config config = pairs(run, MXR_TAIL_PAD);
    mxr_batch_loader *loader;
    MXR_TRY(mxr_batch_loader_create_from_arrays(
        &config, &(mxr_array_source){.data = view, .label = view}, &loader, &run->error));
    return drain(run, loader, config.tail);
}

/** The caller's source has three rows, and asks the fuse before each row and each rewind. */
static mxr_status count_to_three(void *run, mxr_row *row, mxr_error *error) {
    *(float *)row->data = (float)row->index;
    return row->index < 3 ? consult_fuse(run, error) : MXR_END;
}

static mxr_status load_own_rows(rig *run, const void *tail) {
    mxr_batch_config config = pairs(run, *(const mxr_batch_tail *)tail);
    mxr_row_source source = {.next = count_to_three, .rewind = consult_fuse, .context = run};
    mxr_batch_loader *loader;
    MXR_TRY(mxr_batch_loader_create(&config, &source, &loader, &run->error));
    return drain(run, loader, config.tail);
}

static mxr_status open_split(rig *run, mxr_split_config config, mxr_input_split **split) {
    config.source = &run->source;
    config.allocator = &run->allocator;
    return mxr_input_split_create(&config, split, &run->error);
}

static mxr_status load_images(rig *run, const void *uri) {
    mxr_batch_config config = pairs(run, MXR_TAIL_ROUND);
    mxr_image_source source = {.payload_type = MXR_UINT8};
    mxr_batch_loader *loader;
    MXR_TRY(open_split(run,
                       (mxr_split_config){.uri = uri, .type = MXR_SPLIT_RECORDIO, .num_parts = 1},
                       &source.split));
    mxr_status status = mxr_batch_loader_create_from_images(&config, &source, &loader, &run->error);
    if (status == MXR_OK) status = drain(run, loader, config.tail);
    mxr_input_split_destroy(source.split);
    return status;
}

static mxr_status load_csv(rig *run, const void *subject) {
    const mxr_split_config *inputs = subject;
    mxr_batch_config config = pairs(run, MXR_TAIL_PAD);
    mxr_csv_source source = {.format.data_shape = MXR_SHAPE_INIT(2)};
    source.header_lines = strcmp(inputs[0].uri, "pandas.csv") == 0;
    mxr_batch_loader *loader;
    mxr_status status = open_split(run, inputs[0], &source.split);
    if (status == MXR_OK && inputs[1].uri) status = open_split(run, inputs[1], &source.label_split);
    if (status == MXR_OK)
        status = mxr_batch_loader_create_from_csv(&config, &source, &loader, &run->error);
    if (status == MXR_OK) status = drain(run, loader, config.tail);
    mxr_input_split_destroy(source.split);
    mxr_input_split_destroy(source.label_split);
    return status;
}

static void check_files(void) {
    fake_file images;
    fake_init(&images);
    for (uint8_t id = 0; id < 3; id++) {
        uint8_t record[MXR_IMAGE_HEADER_SIZE + 1];
        CHECK_OK(mxr_image_record_pack(&(mxr_image_header){.label = id, .id = id},
                                       (mxr_blob){&id, 1}, record, sizeof record, NULL));
        fake_add_records(&images, &(mxr_blob){record, sizeof record}, 1);
    }
    const fake_node nodes[] = {buffer_node("a.rec", &images.content),
                               TEXT_NODE("a.csv", "A rather long title\nx,y\n1,2\n3,4\n5,6"),
                               TEXT_NODE("labels.csv", "class\n7\n8\n9\n"),
                               TEXT_NODE("pandas.csv", "0,1\n1,2\n"),
                               TEXT_NODE("few.csv", "7\n8\n"),
                               TEXT_NODE("bad.csv", "1,2\n3,4\nx,y\n"),
                               {0}};
    fake_tree tree = {nodes, .longest_read = 12};
    const mxr_split_config paired[] = {{"a.csv", .num_parts = 1}, {"labels.csv", .num_parts = 1}};
    const mxr_split_config uneven[] = {paired[0], {"few.csv", .num_parts = 1}};
    const mxr_split_config below_title[] = {{"a.csv", .part_index = 1, .num_parts = 2}, {0}};
    const mxr_split_config bad[] = {{"bad.csv", .num_parts = 1}, {0}};
    fail_every_call(tree, load_images, "a.rec", MXR_END);
    fail_every_call(tree, load_csv, paired, MXR_END);
    fail_every_call(tree, load_csv, uneven, MXR_CORRUPT);
    fail_every_call(tree, load_csv, below_title, MXR_END);
    const mxr_split_config declared[] = {{"pandas.csv", .num_parts = 1}, {0}};
    fail_every_call(tree, load_csv, declared, MXR_END);
    fail_every_call(tree, load_csv, bad, MXR_SYNTAX);
    fake_destroy(&images);
}

/** Each row that is passed is added again, so the dataset grows under its iterator. */
static mxr_status extend_dataset(rig *run, const void *network) {
    mxr_pooling_dataset *dataset;
    MXR_TRY(mxr_pooling_dataset_create(network, &run->allocator, &dataset, &run->error));
    mxr_pooling_iterator at = mxr_pooling_dataset_begin(dataset);
    mxr_status status = MXR_OK;
    for (; status == MXR_OK && at.position < 40; mxr_pooling_iterator_next(&at)) {
        char text[MXR_POOLING_DESCRIPTION_SIZE];
        mxr_pooling_row row;
        size_t size = mxr_pooling_dataset_size(dataset);
        CHECK_OK(mxr_pooling_iterator_get(&at, &row));
        do
            status =
                mxr_pooling_dataset_add_config(dataset, &row.src, &row.dst, &row.info, &run->error);
        while (is_worth_retrying(run, status));
        CHECK(mxr_pooling_dataset_size(dataset) == size + (status == MXR_OK));
        CHECK_OK(mxr_pooling_iterator_description(&at, text));
        note(&run->log, text, strlen(text));
    }
    mxr_pooling_dataset_destroy(dataset);
    return status;
}

int main(void) {
    const fake_tree no_files = {0};
    CHECK_OK(mxr_shape_assign(&tall, (uint32_t[]){3, 1, 1, 1, 1, 1, 2}, 7, NULL));
    fail_every_call(no_files, grow_shapes, "(1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17)", MXR_OK);
    fail_every_call(no_files, load_arrays, "abcdef", MXR_END);
    for (mxr_batch_tail tail = MXR_TAIL_PAD; tail <= MXR_TAIL_DISCARD; tail++)
        fail_every_call(no_files, load_own_rows, &tail, MXR_END);
    check_files();
    fail_every_call(no_files, extend_dataset, "YOLOV2", MXR_OK);
    mxr_shape_destroy(&tall);
}

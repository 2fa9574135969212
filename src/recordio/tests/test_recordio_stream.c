/**
 * \file
 * \brief A stream gives what a reader gives, however its bytes are cut, damaged or delayed.
 */
#include "io/tests/fake_files.h"
#include "io/tests/faults.h"

/** Bytes that arrive a few at a time. */
typedef struct trickle {
    mxr_blob rest; /**< What has not arrived. */
    size_t step;   /**< The most that one read gives. */
    fuse *fuse;    /**< Makes a read fail; may be NULL. */
} trickle;

static int read_trickle(void *context, void *buffer, size_t size, size_t *count) {
    trickle *input = context;
    if (input->fuse && blows(input->fuse, MXR_IO)) return input->fuse->code;
    *count = size < input->step ? size : input->step;
    if (*count > input->rest.size) *count = input->rest.size;
    memcpy(buffer, input->rest.data, *count);
    input->rest = (mxr_blob){(const char *)input->rest.data + *count, input->rest.size - *count};
    return 0;
}

/** Gives the number of records that were ready before they were asked for. */
static int compare(mxr_blob bytes, size_t step, mxr_recordio_join join) {
    int num_ready = 0;
    trickle input = {bytes, step, NULL};
    mxr_recordio_config config = {.join = join};
    mxr_recordio_stream *stream;
    mxr_recordio_reader *reader;
    CHECK_OK(mxr_recordio_stream_create(&(mxr_byte_stream){.context = &input, .read = read_trickle},
                                        "(memory)", &config, &stream, NULL));
    CHECK_OK(mxr_recordio_reader_open_memory(bytes, &config, &reader, NULL));
    for (int failures = 0; failures < 2;) {
        mxr_blob got, wanted;
        mxr_error said = {0}, expected = {0};
        mxr_status status = mxr_recordio_reader_next(reader, &wanted, &expected);
        bool was_ready = mxr_recordio_stream_is_ready(stream);
        size_t unread = input.rest.size;
        CHECK_STATUS(mxr_recordio_stream_next(stream, &got, &said), status);
        CHECK(!was_ready || (status == MXR_OK && input.rest.size == unread));
        num_ready += was_ready;
        CHECK(strcmp(said.message, expected.message) == 0);
        uint64_t position = mxr_recordio_stream_tell(stream);
        CHECK(position == mxr_recordio_reader_tell(reader));
        failures += status != MXR_OK;
        CHECK(status != MXR_OK || blobs_equal(got, wanted));
        CHECK(status != MXR_OK || step > 1 || position == bytes.size - input.rest.size);
    }
    mxr_recordio_reader_destroy(reader);
    mxr_recordio_stream_destroy(stream);
    return num_ready;
}

static mxr_status read_through_faults(rig *run, const void *bytes) {
    trickle input = {*(const mxr_blob *)bytes, 10, &run->tree.fuse};
    mxr_recordio_stream *stream = NULL;
    mxr_status status = mxr_recordio_stream_create(
        &(mxr_byte_stream){.context = &input, .read = read_trickle}, "pipe",
        &(mxr_recordio_config){.allocator = &run->allocator}, &stream, &run->error);
    while (stream && (status == MXR_OK || is_worth_retrying(run, status))) {
        mxr_blob record;
        status = mxr_recordio_stream_next(stream, &record, &run->error);
        if (status == MXR_OK) note(&run->log, record.data, record.size);
    }
    mxr_recordio_stream_destroy(stream);
    return status;
}

int main(void) {
    static char large[600000];
    const mxr_blob records[] = {
        {"one", 3}, {"", 0}, {"AAAA" MAGIC MAGIC "B", 13}, {"last", 4}, {large, sizeof large}};
    fake_file file;
    fake_init(&file);
    fake_add_records(&file, records, 4);
    uint8_t *bytes = file.content.data;
    size_t size = file.content.size;
    fail_every_call((fake_tree){0}, read_through_faults, &(mxr_blob){bytes, size}, MXR_END);
    for (size_t at = 0; at < size; at++) {
        compare((mxr_blob){bytes, at}, 1, MXR_JOIN_DMLC);
        for (unsigned bit = 0; bit < 8; bit++) {
            bytes[at] ^= (uint8_t)(1u << bit);
            compare((mxr_blob){bytes, size}, 1 + bit, (mxr_recordio_join)(bit % 2));
            bytes[at] ^= (uint8_t)(1u << bit);
        }
    }
    CHECK(compare((mxr_blob){bytes, size}, SIZE_MAX, MXR_JOIN_DMLC) == 2);
    fake_add_records(&file, records, 5);
    compare((mxr_blob){file.content.data, file.content.size}, SIZE_MAX, MXR_JOIN_DMLC);
    fake_destroy(&file);

    mxr_recordio_stream *stream;
    mxr_recordio_config unknown = {.join = (mxr_recordio_join)9};
    CHECK_STATUS(mxr_recordio_stream_create(&(mxr_byte_stream){0}, "", &unknown, &stream, NULL),
                 MXR_INVALID_ARGUMENT);
    CHECK_OK(mxr_recordio_stream_create(&(mxr_byte_stream){0}, "", NULL, &stream, NULL));
    mxr_recordio_stream_destroy(stream);
    return EXIT_SUCCESS;
}

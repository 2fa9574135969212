/**
 * \file
 * \brief InputSplitShuffle: one of four workers reads its share of a RecordIO file, shuffled.
 */
#undef NDEBUG
#include <mxref/mxref.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

enum {
    NUM_RECORDS = 1024
};

static const char path[] = "example-shuffle.rec";
static unsigned times_seen[NUM_RECORDS], jumps_back;

static int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 1;
}

static void use(const void *data, size_t size) {
    static uint32_t previous;
    uint32_t number;
    assert(size == sizeof number);
    memcpy(&number, data, size);
    times_seen[number]++;
    jumps_back += number < previous;
    previous = number;
}

static int write_numbers(void) {
    mxr_recordio_writer *writer;
    mxr_error error;
    if (mxr_recordio_writer_open(path, NULL, &writer, &error) != MXR_OK) return fail(error.message);
    for (uint32_t number = 0; number < NUM_RECORDS; number++)
        if (mxr_recordio_writer_write(writer, &number, sizeof number, &error) != MXR_OK) break;
    return mxr_recordio_writer_close(writer, &error) == MXR_OK ? 0 : fail(error.message);
}

static int read_shuffled(void) {
    //! [read]
    mxr_split_config config = {
        .uri = path, .type = MXR_SPLIT_RECORDIO, .part_index = 0, .num_parts = 4};
    mxr_shuffle_config shuffle = {.num_shuffle_parts = 64, .seed = 7};
    mxr_input_split *split;
    mxr_blob record;
    mxr_error error;
    mxr_status status = mxr_input_split_shuffle_create(&config, &shuffle, &split, &error);
    if (status != MXR_OK) return fail(error.message);
    while ((status = mxr_input_split_next_record(split, &record, &error)) == MXR_OK)
        use(record.data, record.size);
    mxr_input_split_destroy(split);
    if (status != MXR_END) return fail(error.message);
    //! [read]
    return 0;
}

int main(void) {
    if (write_numbers() || read_shuffled()) return 1;
    for (unsigned number = 0; number < NUM_RECORDS; number++)
        assert(times_seen[number] == (number < NUM_RECORDS / 4));
    assert(jumps_back > 0);
    return remove(path);
}

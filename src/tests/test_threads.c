/**
 * \file
 * \brief Does at once all that the headers allow at once. ThreadSanitizer watches it for races.
 *
 * The threads share a reader, an index, a pack and a dataset. Each also has a split of its own.
 */
#include "core/tests/check.h"

#include <pthread.h>
#include <string.h>

#define PATH "test-threads.rec"

enum {
    NUM_THREADS = 4,
    NUM_RECORDS = 400
};

static mxr_recordio_reader *reader;
static mxr_pack pack = {.path = PATH};
static mxr_pooling_dataset *dataset;

/** A record: its number, then bytes that make the writer cut it into two fragments. */
typedef struct sample {
    uint32_t number; /**< Its key. */
    char rest[8];    /**< The magic, and more. */
} sample;

static sample sample_number(uint32_t number) {
    return (sample){number, "\x0a\x23\xd7\xce..."};
}

static void check_sample(mxr_blob record, uint32_t number) {
    sample expected = sample_number(number);
    CHECK(record.size == sizeof expected && memcmp(record.data, &expected, record.size) == 0);
}

static void read_by_key(void) {
    for (uint32_t key = 0; key < NUM_RECORDS; key++) {
        uint64_t offset;
        sample found;
        size_t size;
        CHECK_OK(mxr_record_index_find(pack.index, key, &offset, NULL));
        CHECK_OK(
            mxr_recordio_reader_read_at(reader, offset, &found, sizeof found, &size, NULL, NULL));
        check_sample((mxr_blob){&found, size}, key);
    }
}

static void read_own_part(uint32_t part) {
    mxr_split_config config = {.uri = "test-thread[s].rec",
                               .type = MXR_SPLIT_RECORDIO,
                               .part_index = part,
                               .num_parts = NUM_THREADS};
    mxr_input_split *split;
    mxr_blob record;
    CHECK_OK(mxr_input_split_create(&config, &split, NULL));
    for (uint32_t i = 0; i < NUM_RECORDS / NUM_THREADS; i++) {
        CHECK_OK(mxr_input_split_next_record(split, &record, NULL));
        check_sample(record, part * (NUM_RECORDS / NUM_THREADS) + i);
    }
    mxr_input_split_destroy(split);
}

static void pool_a_plane(void) {
    static const float zeros[32 * 32];
    float output[16 * 16] = {1};
    mxr_pooling_iterator first = mxr_pooling_dataset_begin(dataset);
    mxr_pooling_row row;
    CHECK_OK(mxr_pooling_iterator_get(&first, &row));
    CHECK_OK(mxr_pool_run(&(mxr_pool_config){.src = {2, {32, 32}}, .info = row.info}, zeros,
                          sizeof zeros / sizeof *zeros, output, sizeof output / sizeof *output,
                          NULL));
    CHECK(output[0] == 0);
}

static void *work(void *part) {
    mxr_pack_summary summary;
    read_by_key();
    read_own_part(*(uint32_t *)part);
    CHECK_OK(mxr_pack_survey(&pack, NULL, &summary, NULL));
    CHECK(summary.records == NUM_RECORDS && summary.findings == 0);
    pool_a_plane();
    return NULL;
}

int main(void) {
    mxr_recordio_writer *writer;
    mxr_record_index *index;
    CHECK_OK(mxr_recordio_writer_open(PATH, NULL, &writer, NULL));
    for (uint32_t i = 0; i < NUM_RECORDS; i++) {
        sample record = sample_number(i);
        CHECK_OK(mxr_recordio_writer_write(writer, &record, sizeof record, NULL));
    }
    CHECK_OK(mxr_recordio_writer_close(writer, NULL));
    CHECK_OK(mxr_recordio_reader_open(PATH, NULL, &reader, NULL));
    CHECK_OK(mxr_record_index_build(reader, MXR_KEYS_BY_POSITION, NULL, &index, NULL));
    CHECK_OK(mxr_pooling_dataset_create("YOLOV2", NULL, &dataset, NULL));
    pack.index = index;

    pthread_t threads[NUM_THREADS];
    uint32_t parts[NUM_THREADS];
    for (uint32_t i = 0; i < NUM_THREADS; i++) {
        parts[i] = i;
        CHECK(pthread_create(&threads[i], NULL, work, &parts[i]) == 0);
    }
    CHECK_OK(mxr_recordio_reader_seek(reader, 0, NULL));
    for (uint32_t i = 0; i < NUM_RECORDS; i++) {
        mxr_blob record;
        CHECK_OK(mxr_recordio_reader_next(reader, &record, NULL));
        check_sample(record, i);
    }
    for (uint32_t i = 0; i < NUM_THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);

    mxr_pooling_dataset_destroy(dataset);
    mxr_record_index_destroy(index);
    mxr_recordio_reader_destroy(reader);
    CHECK(remove(PATH) == 0);
}

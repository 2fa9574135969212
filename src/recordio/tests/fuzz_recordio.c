/**
 * \file
 * \brief RecordIO: the reader, the splits and the scan of a pack tell one story about any bytes.
 *
 * The input serves twice: as a file, which is nearly always damaged, and cut into records for the
 * writer, whose file must then be sound.
 */
#include "io/tests/fuzz.h"

/** A file, and what the visitors of a scan have learnt about it. */
typedef struct subject {
    mxr_pack pack;               /**< The file, with short reads. */
    mxr_blob bytes;              /**< Its content. */
    mxr_recordio_reader *reader; /**< The same bytes in memory. */
    uint64_t accounted;          /**< The end of the last record or lost range. */
    uint64_t records;            /**< How many were whole. */
    uint64_t findings;           /**< How many things were wrong. */
} subject;

/** \brief Checks that reading at `offset` gives `record`, and returns where it ends. */
static uint64_t check_read_at(const subject *file, uint64_t offset, mxr_blob record) {
    void *copy = malloc(record.size + 1);
    size_t size;
    uint64_t end;
    CHECK_OK(
        mxr_recordio_reader_read_at(file->reader, offset, copy, record.size, &size, &end, NULL));
    CHECK(size == record.size && memcmp(copy, record.data, size) == 0);
    free(copy);
    return end;
}

static mxr_status note_in_sequence(mxr_buffer *log, const subject *file) {
    mxr_recordio_reader *reader;
    CHECK_OK(mxr_recordio_reader_open(file->pack.path, &file->pack.config, &reader, NULL));
    uint64_t offset = 0;
    mxr_blob record;
    mxr_error error;
    mxr_status status;
    while ((status = mxr_recordio_reader_next(reader, &record, &error)) == MXR_OK) {
        offset = check_read_at(file, offset, record);
        note(log, record.data, record.size);
    }
    CHECK(status == MXR_END || status == MXR_CORRUPT || status == MXR_TRUNCATED);
    CHECK(mxr_recordio_reader_tell(reader) == offset);
    CHECK((status == MXR_END) == (offset == mxr_recordio_reader_file_size(reader)));
    CHECK_STATUS(mxr_recordio_reader_next(reader, &record, NULL), status);
    mxr_recordio_reader_destroy(reader);
    return status;
}

static mxr_status take_record(void *context, const mxr_pack_place *place, mxr_blob record,
                              mxr_error *error) {
    (void)error;
    subject *file = context;
    CHECK(place->offset == file->accounted);
    /* A shifted record is one to a reader whose file starts with it. */
    subject rest = *file;
    mxr_blob bytes = {(const char *)file->bytes.data + place->offset,
                      (size_t)(place->end - place->offset)};
    CHECK_OK(mxr_recordio_reader_open_memory(bytes, &file->pack.config, &rest.reader, NULL));
    CHECK(bytes.size == check_read_at(&rest, 0, record));
    mxr_recordio_reader_destroy(rest.reader);
    CHECK(place->offset % 4 == 0 || file->findings > 0);
    file->accounted = place->end;
    file->records++;
    return MXR_OK;
}

static mxr_status take_finding(void *context, const mxr_pack_finding *finding, mxr_error *error) {
    (void)error;
    subject *file = context;
    file->findings++;
    if (!mxr_pack_cause_loses_bytes(finding->cause)) return MXR_OK;
    CHECK(finding->place.offset == file->accounted && finding->place.end > file->accounted);
    file->accounted = finding->place.end;
    return MXR_OK;
}

/** Each byte lies in one record or one lost range, whatever the index says. */
static void check_survey(subject file, const uint8_t *dials) {
    char text[4 * MXR_INDEX_LINE_CAPACITY];
    size_t length = 0;
    for (int i = 4; i < NUM_DIALS; i++)
        length += mxr_record_index_format_entry(dials[i] % 4, dials[i] & ~3U, text + length);
    mxr_record_index *index;
    CHECK_OK(mxr_record_index_parse((mxr_blob){text, length}, NULL, &index, NULL));
    file.pack.index = dials[0] & 2 ? index : NULL;
    mxr_pack_summary summary;
    CHECK_OK(mxr_pack_survey(
        &file.pack,
        &(mxr_pack_visitor){.context = &file, .record = take_record, .finding = take_finding},
        &summary, NULL));
    CHECK(file.accounted == mxr_recordio_reader_file_size(file.reader));
    CHECK(summary.records == file.records && summary.findings == file.findings);
    CHECK(summary.samples + summary.metadata <= summary.records);
    mxr_record_index_destroy(index);
}

/** \brief Logs the parts in turn, up to the first that fails. */
static mxr_status note_parts(mxr_buffer *log, const mxr_pack *pack, uint32_t num_parts) {
    mxr_split_config config = {.uri = pack->path,
                               .type = MXR_SPLIT_RECORDIO,
                               .num_parts = 1,
                               .join = pack->config.join,
                               .source = pack->config.source};
    mxr_input_split *split;
    CHECK_OK(mxr_input_split_create(&config, &split, NULL));
    mxr_status status = MXR_END;
    for (uint32_t part = 0; part < num_parts && status == MXR_END; part++) {
        CHECK_OK(mxr_input_split_reset_partition(split, part, num_parts, NULL));
        status = note_records(log, split, NULL);
    }
    mxr_input_split_destroy(split);
    return status;
}

/** \brief Logs the records of a file, and tells whether a scan finds it sound. */
static bool check_file(mxr_buffer *log, mxr_blob bytes, mxr_recordio_join join,
                       const uint8_t *dials) {
    fake_tree tree = {(fake_node[]){{"a", bytes}, {0}}, .longest_read = dials[1]};
    mxr_byte_source source = tree_source(&tree);
    subject file = {.pack = {.path = "a", .config = {.join = join, .source = &source}},
                    .bytes = bytes};
    CHECK_OK(mxr_recordio_reader_open_memory(bytes, &file.pack.config, &file.reader, NULL));
    mxr_status ending = note_in_sequence(log, &file);

    check_survey(file, dials);
    CHECK_OK(mxr_pack_scan(
        &file.pack,
        &(mxr_pack_visitor){.context = &file, .record = take_record, .finding = take_finding},
        NULL));
    bool is_sound = file.findings == 0;
    CHECK(file.accounted == bytes.size && (ending == MXR_END || !is_sound));

    /* Damage may stop a worker, but the workers together never end well with other records. */
    mxr_buffer parts = {0};
    mxr_status status = note_parts(&parts, &file.pack, dials[2] + 1U);
    bool is_same = repeats(log, &parts);
    if (status == MXR_END) CHECK(ending == MXR_END && is_same);
    if (is_sound && join == MXR_JOIN_DMLC) CHECK_STATUS(status, MXR_END);
    mxr_recordio_reader_destroy(file.reader);
    CHECK(tree.fuse.held == 0);
    return is_sound;
}

static int append(void *file, const void *bytes, size_t size, size_t *count) {
    CHECK_OK(mxr_buffer_append(file, bytes, *count = size, NULL));
    return 0;
}

static void check_laws(const uint8_t *dials, mxr_blob input) {
    if (input.size == 0) return;
    mxr_buffer records = {0}, file = {0}, read = {0};
    check_file(&read, input, (mxr_recordio_join)(dials[0] & 1), dials);
    mxr_buffer_destroy(&read);

    mxr_recordio_writer *writer;
    CHECK_OK(mxr_recordio_writer_create(&(mxr_byte_sink){.context = &file, .write = append}, "a",
                                        NULL, &writer, NULL));
    for (size_t at = 0, size = dials[3]; at < input.size; at += size++) {
        if (size > input.size - at) size = input.size - at;
        CHECK_OK(mxr_recordio_writer_write(writer, (const char *)input.data + at, size, NULL));
        note(&records, (const char *)input.data + at, size);
    }
    CHECK_OK(mxr_recordio_writer_close(writer, NULL));
    CHECK(check_file(&read, blob_of(&file), MXR_JOIN_DMLC, dials) && repeats(&records, &read));
    mxr_buffer_destroy(&records);
    mxr_buffer_destroy(&file);
}

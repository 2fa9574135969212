/**
 * \file
 * \brief The `recordio.*`, `index.*` and `image.*` operations.
 *
 * Requests carry whole files as hex, so readers work on memory and the writer on a growing buffer.
 */
#include "records.h"

#include <errno.h>
#include <unistd.h>

/** What an operation holds. serve() releases it, so the operations can return early. */
typedef struct holdings {
    mxr_buffer bytes;            /**< The file or record given, or being made. */
    mxr_buffer scratch;          /**< Any other bytes. */
    mxr_buffer labels;           /**< An array of `double`. */
    mxr_recordio_reader *reader; /**< Reads `bytes`. */
    mxr_recordio_writer *writer; /**< Writes `bytes`. */
    mxr_record_index *index;     /**< Parsed or built. */
} holdings;

typedef mxr_status operation(holdings *held, const json_t *args, json_t *result, mxr_error *error);

static mxr_status serve(operation *run, const json_t *args, json_t *result, mxr_error *error) {
    holdings held = {0};
    mxr_status status = run(&held, args, result, error);
    mxr_record_index_destroy(held.index);
    mxr_recordio_writer_discard(held.writer);
    mxr_recordio_reader_destroy(held.reader);
    mxr_buffer_destroy(&held.labels);
    mxr_buffer_destroy(&held.scratch);
    mxr_buffer_destroy(&held.bytes);
    return status == MXR_END ? MXR_OK : status;
}

static mxr_blob blob_of(const mxr_buffer *buffer) {
    return (mxr_blob){buffer->data, buffer->size};
}

static mxr_status open_reader(holdings *held, const json_t *args, mxr_error *error) {
    mxr_recordio_config config = {0};
    MXR_TRY(read_join(args, &config.join, error));
    MXR_TRY(read_hex(json_object_get(args, "bytes"), "bytes", &held->bytes, error));
    return mxr_recordio_reader_open_memory(blob_of(&held->bytes), &config, &held->reader, error);
}

static mxr_status parse_index(holdings *held, const json_t *hex, mxr_error *error) {
    MXR_TRY(read_hex(hex, "the index", &held->scratch, error));
    return mxr_record_index_parse(blob_of(&held->scratch), NULL, &held->index, error);
}

static mxr_status add_entries(const mxr_record_index *index, json_t *result) {
    json_t *keys = add_list(result, "keys"), *offsets = add_list(result, "offsets");
    for (size_t i = 0; i < mxr_record_index_count(index); i++) {
        json_array_append_new(keys, int64_json(mxr_record_index_keys(index)[i]));
        json_array_append_new(offsets, size_json(mxr_record_index_offsets(index)[i]));
    }
    return MXR_OK;
}

static mxr_status read_all(holdings *held, const json_t *args, json_t *result, mxr_error *error) {
    MXR_TRY(open_reader(held, args, error));
    for (json_t *records = add_list(result, "records");;) {
        mxr_blob record;
        MXR_TRY(mxr_recordio_reader_next(held->reader, &record, error));
        MXR_TRY(append(records, hex_json(record.data, record.size), error));
    }
}

static int append_to_buffer(void *buffer, const void *bytes, size_t size, size_t *count) {
    *count = size;
    return mxr_buffer_append(buffer, bytes, size, NULL) == MXR_OK ? 0 : ENOMEM;
}

/** \brief Writes the records of a request, one after another. */
static mxr_status write_all(holdings *held, const json_t *args, json_t *result, mxr_error *error) {
    const json_t *records = json_object_get(args, "records");
    MXR_TRY(expect_list(records, "records", error));
    const mxr_byte_sink sink = {.context = &held->bytes, .write = append_to_buffer};
    MXR_TRY(mxr_recordio_writer_create(&sink, "(memory)", NULL, &held->writer, error));
    mxr_buffer *record = &held->scratch;
    for (size_t i = 0; i < json_array_size(records); i++, record->size = 0) {
        MXR_TRY(read_hex(json_array_get(records, i), "a record", record, error));
        MXR_TRY(mxr_recordio_writer_write(held->writer, record->data, record->size, error));
    }
    MXR_TRY(mxr_recordio_writer_flush(held->writer, error));
    json_object_set_new(result, "bytes", hex_json(held->bytes.data, held->bytes.size));
    return MXR_OK;
}

/** \brief Reads the record of each key in turn, and stops at the first that fails. */
static mxr_status look_up(holdings *held, const json_t *args, json_t *result, mxr_error *error) {
    const json_t *keys = json_object_get(args, "keys");
    MXR_TRY(expect_list(keys, "keys", error));
    MXR_TRY(open_reader(held, args, error));
    MXR_TRY(parse_index(held, json_object_get(args, "index"), error));
    /* No record is larger than its file. */
    mxr_buffer *record = &held->scratch;
    MXR_TRY(mxr_buffer_reserve(record, held->bytes.size, error));
    json_t *records = add_list(result, "records");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        int64_t key;
        uint64_t offset, end;
        MXR_TRY(read_integer(json_array_get(keys, i), "a key", INT64_MIN, INT64_MAX, &key, error));
        MXR_TRY(mxr_record_index_find(held->index, key, &offset, error));
        MXR_TRY(mxr_record_index_read(held->index, key, held->reader, record->data,
                                      record->capacity, &record->size, &end, error));
        MXR_TRY(spend(end - offset, 1, error));
        MXR_TRY(append(records, hex_json(record->data, record->size), error));
    }
    return MXR_OK;
}

static mxr_status parse(holdings *held, const json_t *args, json_t *result, mxr_error *error) {
    MXR_TRY(parse_index(held, json_object_get(args, "bytes"), error));
    return add_entries(held->index, result);
}

/** \brief `index.format`: spells the entries as the text of an index. */
static mxr_status format(holdings *held, const json_t *args, json_t *result, mxr_error *error) {
    const json_t *keys = json_object_get(args, "keys"), *offsets = json_object_get(args, "offsets");
    MXR_TRY(expect_list(keys, "keys", error));
    if (json_array_size(keys) != json_array_size(offsets))
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "there must be as many offsets as keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        int64_t key;
        uint64_t offset;
        MXR_TRY(read_integer(json_array_get(keys, i), "a key", INT64_MIN, INT64_MAX, &key, error));
        MXR_TRY(read_u64(json_array_get(offsets, i), "an offset", &offset, error));
        char line[MXR_INDEX_LINE_CAPACITY];
        size_t length = mxr_record_index_format_entry(key, offset, line);
        MXR_TRY(mxr_buffer_append(&held->bytes, line, length, error));
    }
    json_object_set_new(result, "bytes", hex_json(held->bytes.data, held->bytes.size));
    return MXR_OK;
}

static mxr_status build(holdings *held, const json_t *args, json_t *result, mxr_error *error) {
    static const char *const names[] = {
        [MXR_KEYS_BY_POSITION] = "position", [MXR_KEYS_BY_ID] = "id", NULL};
    int choice = MXR_KEYS_BY_POSITION;
    MXR_TRY(read_option(args, "key", names, &choice, error));
    MXR_TRY(open_reader(held, args, error));
    MXR_TRY(
        mxr_record_index_build(held->reader, (mxr_index_keys)choice, NULL, &held->index, error));
    return add_entries(held->index, result);
}

/** \brief `image.pack`: puts a header before a payload. */
static mxr_status pack(holdings *held, const json_t *args, json_t *result, mxr_error *error) {
    const json_t *label = json_object_get(args, "label");
    mxr_image_header header = {.num_labels = json_array_size(label)};
    if (!json_is_array(label)) MXR_TRY(read_real(label, "label", &header.label, error));
    for (size_t i = 0; i < header.num_labels; i++) {
        double value;
        MXR_TRY(read_real(json_array_get(label, i), "a label", &value, error));
        MXR_TRY(mxr_buffer_append(&held->labels, &value, sizeof value, error));
    }
    header.labels = (const double *)held->labels.data;
    MXR_TRY(read_u64(json_object_get(args, "id"), "id", &header.id, error));
    MXR_TRY(read_u64(json_object_get(args, "id2"), "id2", &header.id2, error));
    MXR_TRY(read_hex(json_object_get(args, "payload"), "payload", &held->scratch, error));

    size_t size;
    MXR_TRY(mxr_image_record_size(&header, held->scratch.size, &size, error));
    MXR_TRY(mxr_buffer_reserve(&held->bytes, size, error));
    MXR_TRY(mxr_image_record_pack(&header, blob_of(&held->scratch), held->bytes.data, size, error));
    json_object_set_new(result, "bytes", hex_json(held->bytes.data, size));
    return MXR_OK;
}

static json_t *labels_json(const mxr_image_record *image) {
    json_t *labels = json_array();
    for (size_t i = 0; i < image->num_labels; i++)
        json_array_append_new(labels, real_json(mxr_image_record_label(image, i)));
    return labels;
}

/** \brief `image.unpack`: splits a record into its fields. */
static mxr_status unpack(holdings *held, const json_t *args, json_t *result, mxr_error *error) {
    mxr_image_record image;
    MXR_TRY(read_hex(json_object_get(args, "bytes"), "bytes", &held->bytes, error));
    MXR_TRY(mxr_image_record_unpack(blob_of(&held->bytes), &image, error));
    json_object_set_new(result, "flag", json_integer(image.flag));
    json_object_set_new(result, "labels", labels_json(&image));
    json_object_set_new(result, "id", size_json(image.id));
    json_object_set_new(result, "id2", size_json(image.id2));
    json_object_set_new(result, "payload", hex_json(image.payload.data, image.payload.size));
    return MXR_OK;
}

/** Reads a file from start to end, so it has no use for the index that the request also names. */
static mxr_status read_images(holdings *held, const json_t *args, json_t *result,
                              mxr_error *error) {
    const char *dir, *path;
    MXR_TRY(read_string(json_object_get(args, "dir"), "dir", &dir, error));
    MXR_TRY(read_string(json_object_get(args, "path"), "path", &path, error));
    if (chdir(dir) != 0) return mxr_fail(error, MXR_NOT_FOUND, "cannot enter the folder %s", dir);
    mxr_recordio_config config = {.source = &metered_files, .allocator = &metered_allocator};
    MXR_TRY(mxr_recordio_reader_open(path, &config, &held->reader, error));
    for (json_t *labels = add_list(result, "labels"), *payloads = add_list(result, "payloads");;) {
        mxr_blob record;
        mxr_image_record image;
        MXR_TRY(mxr_recordio_reader_next(held->reader, &record, error));
        MXR_TRY(mxr_image_record_unpack(record, &image, error));
        MXR_TRY(append(labels, labels_json(&image), error));
        MXR_TRY(append(payloads, hex_json(image.payload.data, image.payload.size), error));
    }
}

/** Defines the handler `serve_<run>`. */
#define SERVED(run)                                                                                \
    static mxr_status serve_##run(const json_t *args, json_t *result, mxr_error *error) {          \
        return serve(run, args, result, error);                                                    \
    }

SERVED(read_all)
SERVED(write_all)
SERVED(look_up)
SERVED(parse)
SERVED(format)
SERVED(build)
SERVED(pack)
SERVED(unpack)
SERVED(read_images)

const driver_area recordio_area = {
    (const driver_op[]){
        {"recordio.read", serve_read_all},
        {"recordio.write", serve_write_all},
        {"recordio.lookup", serve_look_up},
        {"index.parse", serve_parse},
        {"index.format", serve_format},
        {"index.build", serve_build},
        {"image.pack", serve_pack},
        {"image.unpack", serve_unpack},
        {"image.read", serve_read_images},
        {0},
    },
    (const char *const[]){"aws-join", NULL},
};

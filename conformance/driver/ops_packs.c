/**
 * \file
 * \brief The `pack.*` and `list.*` operations.
 *
 * These calls take a path, and requests carry bytes; a byte source in memory joins the two.
 */
#include "records.h"

#include <errno.h>
#include <string.h>

#define INDEX_PATH "(index)"

/** What an operation holds. serve() releases it, so the operations can return early. */
typedef struct held_files {
    mxr_buffer bytes;        /**< The file. */
    mxr_buffer index_text;   /**< Its index, as given. */
    mxr_record_index *index; /**< The same, parsed. */
} held_files;

static const mxr_buffer *file_of(const held_files *held, bool is_index) {
    return is_index ? &held->index_text : &held->bytes;
}

static int stat_bytes(void *held, const char *path, mxr_file_info *info) {
    *info = (mxr_file_info){.kind = MXR_FILE_REGULAR,
                            .size = file_of(held, strcmp(path, INDEX_PATH) == 0)->size};
    return 0;
}

static int open_bytes(void *held, const char *path, intptr_t *handle) {
    (void)held;
    *handle = strcmp(path, INDEX_PATH) == 0;
    return 0;
}

/** The library reads no byte past the size that it was told. */
static int read_bytes(void *held, intptr_t handle, uint64_t offset, void *buffer, size_t size,
                      size_t *count) {
    if (spend(size, 1, NULL) != MXR_OK) return ECANCELED;
    memcpy(buffer, file_of(held, handle)->data + offset, size);
    *count = size;
    return 0;
}

static void close_bytes(void *bytes, intptr_t handle) {
    (void)bytes, (void)handle;
}

typedef mxr_status operation(const mxr_pack *pack, json_t *result, mxr_error *error);

static mxr_status load(held_files *held, const json_t *args, mxr_pack *pack, mxr_error *error) {
    MXR_TRY(read_join(args, &pack->config.join, error));
    MXR_TRY(read_hex(json_object_get(args, "bytes"), "bytes", &held->bytes, error));
    const json_t *index = json_object_get(args, "index");
    if (!index) return MXR_OK;
    MXR_TRY(read_hex(index, "index", &held->index_text, error));
    MXR_TRY(mxr_record_index_parse((mxr_blob){held->index_text.data, held->index_text.size}, NULL,
                                   &held->index, error));
    pack->index = held->index;
    return MXR_OK;
}

/** \brief Runs an operation on the request's bytes and index, and frees them whatever it gives. */
static mxr_status serve(operation *run, const json_t *args, json_t *result, mxr_error *error) {
    held_files held = {0};
    const mxr_byte_source source = {.context = &held,
                                    .stat = stat_bytes,
                                    .open = open_bytes,
                                    .read = read_bytes,
                                    .close = close_bytes};
    mxr_pack pack = {.path = "(memory)", .config.source = &source};
    mxr_status status = load(&held, args, &pack, error);
    if (status == MXR_OK) status = run(&pack, result, error);
    mxr_record_index_destroy(held.index);
    mxr_buffer_destroy(&held.index_text);
    mxr_buffer_destroy(&held.bytes);
    return status;
}

static json_t *key_json(const mxr_pack_place *place) {
    return place->has_key ? int64_json(place->key) : json_null();
}

static mxr_status add_to(json_t *result, const char *list, json_t *item, mxr_error *error) {
    return append(json_object_get(result, list), item, error);
}

static mxr_status add_record(void *result, const mxr_pack_place *place, mxr_blob record,
                             mxr_error *error) {
    MXR_TRY(add_to(result, "offsets", size_json(place->offset), error));
    MXR_TRY(add_to(result, "keys", key_json(place), error));
    return add_to(result, "records", hex_json(record.data, record.size), error);
}

static mxr_status add_finding(void *result, const mxr_pack_finding *finding, mxr_error *error) {
    return add_to(result, "findings",
                  json_pack("{s:s, s:o, s:o, s:o}", "cause", mxr_pack_cause_name(finding->cause),
                            "offset", size_json(finding->place.offset), "end",
                            size_json(finding->place.end), "key", key_json(&finding->place)),
                  error);
}

static mxr_status add_row(void *result, const mxr_image_list_row *row, mxr_error *error) {
    json_t *labels = json_array();
    for (size_t i = 0; i == 0 || i < row->header.num_labels; i++)
        json_array_append_new(labels, real_json(row->header.labels[i]));
    return add_to(result, "rows",
                  json_pack("{s:I, s:o, s:o, s:o}", "line", (json_int_t)row->line, "id",
                            size_json(row->header.id), "labels", labels, "path",
                            hex_json(row->path, strlen(row->path))),
                  error);
}

static mxr_status scan(const mxr_pack *pack, json_t *result, mxr_error *error) {
    add_list(result, "records");
    add_list(result, "offsets");
    add_list(result, "keys");
    add_list(result, "findings");
    return mxr_pack_scan(
        pack, &(mxr_pack_visitor){.context = result, .record = add_record, .finding = add_finding},
        error);
}

static mxr_status detect(const mxr_pack *pack, json_t *result, mxr_error *error) {
    mxr_pack_layout layout;
    MXR_TRY(mxr_pack_layout_detect(pack, &layout, error));
    json_object_set_new(result, "layout", json_string(mxr_layout_kind_name(layout.kind)));
    json_object_set_new(result, "metadata_keys",
                        layout.kind == MXR_LAYOUT_INSIGHTFACE
                            ? json_pack("[o, o]", size_json((uint64_t)layout.metadata_begin),
                                        size_json((uint64_t)layout.metadata_end))
                            : json_null());
    return MXR_OK;
}

/** \brief Answers with every figure of a survey; a vector compares those that it names. */
static mxr_status survey(const mxr_pack *pack, json_t *result, mxr_error *error) {
    mxr_pack_summary summary;
    add_list(result, "findings");
    MXR_TRY(mxr_pack_survey(pack, &(mxr_pack_visitor){result, .finding = add_finding}, &summary,
                            error));
    json_object_set_new(result, "layout", json_string(mxr_layout_kind_name(summary.layout.kind)));
    json_object_set_new(result, "records", size_json(summary.records));
    json_object_set_new(result, "samples", size_json(summary.samples));
    json_object_set_new(result, "metadata", size_json(summary.metadata));
    json_object_set_new(result, "classes",
                        summary.classes ? size_json(summary.classes) : json_null());
    json_object_set_new(result, "max_class", size_json(summary.max_class));
    json_object_set_new(result, "min_labels", size_json(summary.min_labels));
    json_object_set_new(result, "max_labels", size_json(summary.max_labels));
    json_object_set_new(result, "min_size", size_json(summary.min_size));
    json_object_set_new(result, "max_size", size_json(summary.max_size));
    json_object_set_new(result, "record_bytes", size_json(summary.record_bytes));
    json_object_set_new(result, "lost_bytes", size_json(summary.lost_bytes));
    json_object_set_new(result, "num_findings", size_json(summary.findings));
    return MXR_OK;
}

/** The index is a second file here, since a data set finds and reads that for itself. */
static mxr_status list_samples(const mxr_pack *pack, json_t *result, mxr_error *error) {
    mxr_dataset_config config = {.index_path = pack->index ? INDEX_PATH : NULL,
                                 .no_index = !pack->index,
                                 .file = pack->config};
    mxr_dataset *dataset;
    MXR_TRY(mxr_dataset_open(pack->path, &config, &dataset, error));
    const mxr_dataset_listing *listing = mxr_dataset_list(dataset);
    add_list(result, "keys");
    add_list(result, "offsets");
    mxr_status status = MXR_OK;
    for (size_t i = 0; i < listing->count && status == MXR_OK; i++) {
        status = add_to(result, "keys", int64_json(listing->keys[i]), error);
        if (status == MXR_OK)
            status = add_to(result, "offsets", size_json(listing->offsets[i]), error);
    }
    mxr_dataset_destroy(dataset);
    return status;
}

static mxr_status parse_list(const mxr_pack *file, json_t *result, mxr_error *error) {
    add_list(result, "rows");
    return mxr_image_list_read(file->path, file->config.source, NULL, add_row, result, error);
}

static mxr_status pack_scan(const json_t *args, json_t *result, mxr_error *error) {
    return serve(scan, args, result, error);
}

static mxr_status pack_layout(const json_t *args, json_t *result, mxr_error *error) {
    return serve(detect, args, result, error);
}

static mxr_status pack_survey(const json_t *args, json_t *result, mxr_error *error) {
    return serve(survey, args, result, error);
}

static mxr_status pack_samples(const json_t *args, json_t *result, mxr_error *error) {
    return serve(list_samples, args, result, error);
}

static mxr_status list_parse(const json_t *args, json_t *result, mxr_error *error) {
    return serve(parse_list, args, result, error);
}

const driver_area packs_area = {
    (const driver_op[]){
        {"pack.scan", pack_scan},
        {"pack.layout", pack_layout},
        {"pack.survey", pack_survey},
        {"pack.samples", pack_samples},
        {"list.parse", list_parse},
        {0},
    },
    (const char *const[]){NULL},
};

/**
 * \file
 * \brief `index` and `repair`: a new index for a sound file, or a new pack for a damaged one.
 *
 * Training code knows records by key, so `repair` keeps every key that it can. A record that had
 * none, or whose key led elsewhere, gets the next number after the largest; with no index at all
 * that is simply its position.
 */
#include "cli.h"

#include <stdlib.h>

/** What a record of InsightFace's metadata takes: a header and two labels. */
#define RANGE_RECORD_SIZE (MXR_IMAGE_HEADER_SIZE + 2 * sizeof(float))

/** InsightFace finds its metadata by key, so an index by position would turn it into samples. */
static void warn_of_faces(const cli_job *job) {
    mxr_pack pack = {.path = job->input, .config = reader_config(job)};
    mxr_pack_layout layout;
    if (job->value[OPTION_KEYS] == MXR_KEYS_BY_POSITION &&
        mxr_pack_layout_detect(&pack, &layout, NULL) == MXR_OK &&
        layout.kind == MXR_LAYOUT_INSIGHTFACE)
        warn("%s has InsightFace's layout, whose readers need --keys id", job->input);
}

static mxr_status write_index(cli_job *job, mxr_recordio_reader *reader, cli_output *output,
                              mxr_record_index **index) {
    TRY(output_begin(output, OUTPUT_FILE, job, (const char *[]){job->input, NULL}));
    progress_start("reading", mxr_recordio_reader_file_size(reader));
    mxr_status status = mxr_record_index_build(reader, (mxr_index_keys)job->value[OPTION_KEYS],
                                               NULL, index, &job->error);
    /* A repeated id is a fault of the data, not of the command line. */
    TRY(status == MXR_INVALID_ARGUMENT ? MXR_CORRUPT : status);

    size_t count = mxr_record_index_count(*index), size = 0;
    const int64_t *keys = mxr_record_index_keys(*index);
    const uint64_t *offsets = mxr_record_index_offsets(*index);
    for (size_t i = 0; i < count; i++)
        TRY(output_entry(output, keys[i], offsets[i], &job->error));

    /* A face set ends with metadata; any other file is spared a second reading. */
    if (count)
        TRY(mxr_recordio_reader_read_at(reader, offsets[count - 1], NULL, 0, &size, NULL,
                                        &job->error));
    if (size == RANGE_RECORD_SIZE) warn_of_faces(job);
    return MXR_OK;
}

mxr_status run_index(cli_job *job) {
    mxr_recordio_config config = reader_config(job);
    mxr_recordio_reader *reader;
    TRY(mxr_recordio_reader_open(job->input, &config, &reader, &job->error));
    cli_output output = {0};
    mxr_record_index *index = NULL;
    mxr_status status = write_index(job, reader, &output, &index);
    size_t count = index ? mxr_record_index_count(index) : 0;
    mxr_record_index_destroy(index);
    mxr_recordio_reader_destroy(reader);
    TRY(output_finish(&output, status, &job->error));

    report_written(job, &output, count);
    return MXR_OK;
}

/** A repair under way. */
typedef struct repair_state {
    cli_job *job;                  /**< The options. */
    const mxr_record_index *index; /**< The old keys, or NULL. */
    cli_output output;             /**< The new pack. */
    cli_keys keys;                 /**< Its keys, if ids are among them. */
    int64_t last_key;              /**< The largest key so far, old ones included. */
    uint64_t records;              /**< How many were kept. */
    uint64_t new_keys;             /**< How many of them needed a key. */
    uint64_t lost_bytes;           /**< The sizes of the lost ranges together. */
    size_t last_size;              /**< The size of the last record. */
} repair_state;

static mxr_status new_key(repair_state *state, const mxr_pack_place *place, mxr_blob record,
                          int64_t *key, mxr_error *error) {
    state->new_keys++;
    if (state->job->value[OPTION_KEYS] == MXR_KEYS_BY_POSITION) {
        if (state->last_key == INT64_MAX)
            return fail(error, MXR_OUT_OF_RANGE, "no key is left after those of the index");
        *key = ++state->last_key;
        return MXR_OK;
    }
    mxr_image_record image;
    if (mxr_image_record_unpack(record, &image, NULL) != MXR_OK || image.id > INT64_MAX)
        return fail(error, MXR_CORRUPT, "%s: offset %" PRIu64 ": the record has no id for a key",
                    state->job->input, place->offset);
    *key = (int64_t)image.id;
    return MXR_OK;
}

static mxr_status keep_record(void *context, const mxr_pack_place *place, mxr_blob record,
                              mxr_error *error) {
    repair_state *state = context;
    int64_t key = place->key;
    uint64_t offset;
    if (!place->has_key || mxr_record_index_find(state->index, key, &offset, NULL) != MXR_OK ||
        offset != place->entry_offset)
        TRY(new_key(state, place, record, &key, error));
    if (state->job->value[OPTION_KEYS] == MXR_KEYS_BY_ID)
        TRY(keys_add(&state->keys, key, place->offset, error));
    state->records++;
    state->last_size = record.size;
    return output_record(&state->output, key, record, error);
}

/** A record is about to get the entry that it lacks, and a stray magic to be escaped: no loss. */
static mxr_status list_loss(void *context, const mxr_pack_finding *finding, mxr_error *error) {
    repair_state *state = context;
    if (finding->cause == MXR_CAUSE_UNINDEXED || finding->cause == MXR_CAUSE_MOVED_ENTRY ||
        finding->cause == MXR_CAUSE_STRAY_MAGIC)
        return MXR_OK;
    if (mxr_pack_cause_loses_bytes(finding->cause))
        state->lost_bytes += finding->place.end - finding->place.offset;
    return report_finding(state->job, finding, error);
}

static mxr_status copy_records(repair_state *state, const cli_input *input) {
    cli_job *job = state->job;
    /* Even if it is absent or ignored now, readers will take this name for the input's index. */
    char beside[PATH_MAX];
    TRY(index_beside(job->input, beside, &job->error));
    TRY(output_begin(&state->output, OUTPUT_PACK, job,
                     (const char *[]){job->input, input->index_path, beside, NULL}));
    TRY(mxr_pack_scan(&input->pack, &(mxr_pack_visitor){state, keep_record, list_loss},
                      &job->error));
    if (state->lost_bytes && !state->records)
        return fail(&job->error, MXR_CORRUPT, "%s holds no whole record", job->input);
    TRY(keys_check(&state->keys, job->input, "offsets", &job->error));
    if (!state->index && state->last_size == RANGE_RECORD_SIZE) warn_of_faces(job);
    return MXR_OK;
}

static mxr_status repair(cli_job *job, const cli_input *input) {
    TRY(require_sound_index(job, input));
    repair_state state = {job, input->pack.index, .last_key = -1};
    for (size_t i = state.index ? mxr_record_index_count(state.index) : 0; i-- > 0;) {
        int64_t key = mxr_record_index_keys(state.index)[i];
        if (key > state.last_key) state.last_key = key;
    }
    begin_list(job, "findings");
    mxr_status status = copy_records(&state, input);
    free(state.keys.at);
    TRY(output_finish(&state.output, status, &job->error));

    report_written(job, &state.output, state.records);
    set_count(job, "lost_bytes", state.lost_bytes);
    set_count(job, "new_keys", state.new_keys);
    say(job, "%" PRIu64 " of %" PRIu64 " bytes lost", state.lost_bytes, input->size);
    if (state.index && state.new_keys)
        say(job, "%" PRIu64 " record%s got a new key", state.new_keys, plural(state.new_keys));
    return MXR_OK;
}

mxr_status run_repair(cli_job *job) {
    return with_input(job, repair);
}

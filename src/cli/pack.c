/**
 * \file
 * \brief `pack`: a list and its files become a RecordIO file and its index.
 *
 * The list is read twice. The first pass only looks at the files, so that a mistake on the last
 * line shows in seconds and not after hours of copying; it also gives the meter its total. No row
 * is ever skipped: a pack that lacks an image looks exactly like one that does not.
 */
#include "cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/** A packing under way. */
typedef struct packer {
    cli_job *job;      /**< The options. */
    cli_output output; /**< The new pack. */
    cli_keys ids;      /**< Those of the rows. */
    uint64_t records;  /**< The rows that have been written. */
    uint64_t bytes;    /**< The sizes of the listed files together. */
} packer;

/** A file that a row names. */
typedef struct listed_file {
    char path[PATH_MAX]; /**< From the current folder. */
    size_t size;         /**< Its length. */
    size_t record_size;  /**< That, with the header and the labels. */
} listed_file;

static mxr_status refuse(const packer *state, const mxr_image_list_row *row, const char *path,
                         mxr_status status, const char *cause) {
    return fail(&state->job->error, status, "%.300s: line %" PRIu64 ": %.500s: %s",
                state->job->input, row->line, path, cause);
}

/** `im2rec` on Windows writes `\` for `/`. A file whose name really has one comes first. */
static bool find_file(char *path, size_t listed_length, struct stat *found) {
    if (stat(path, found) == 0) return true;
    for (char *at = path + strlen(path) - listed_length; (at = strchr(at, '\\'));)
        *at = '/';
    return stat(path, found) == 0;
}

/** Two labels and an empty `.bin` is how InsightFace's metadata comes back from `extract`. */
static bool may_be_metadata(const mxr_image_list_row *row) {
    const char *extension = strrchr(row->path, '.');
    return row->header.num_labels == 2 && extension && strcmp(extension, ".bin") == 0;
}

static mxr_status locate(const packer *state, const mxr_image_list_row *row, listed_file *file,
                         mxr_error *error) {
    const char *list = state->job->input, *root = state->job->text[OPTION_ROOT];
    if (row->path[0] == '/')
        TRY(make_path(file->path, error, "%s", row->path));
    else if (root)
        TRY(make_path(file->path, error, "%s/%s", root, row->path));
    else
        TRY(make_path(file->path, error, "%.*s%s", folder_length(list), list, row->path));

    struct stat found;
    if (!find_file(file->path, strlen(row->path), &found))
        return refuse(state, row, file->path, errno == ENOENT ? MXR_NOT_FOUND : MXR_IO,
                      strerror(errno));
    if (!S_ISREG(found.st_mode))
        return refuse(state, row, file->path, MXR_CORRUPT, "not a regular file");
    if (found.st_size == 0 && !may_be_metadata(row))
        return refuse(state, row, file->path, MXR_CORRUPT, "the file is empty");
    file->size = (size_t)found.st_size;
    if (found.st_size > MXR_RECORD_MAX_SIZE ||
        mxr_image_record_size(&row->header, file->size, &file->record_size, NULL) != MXR_OK)
        return refuse(state, row, file->path, MXR_OUT_OF_RANGE,
                      "a record must be smaller than 512 MiB");
    return MXR_OK;
}

static mxr_status check_row(void *context, const mxr_image_list_row *row, mxr_error *error) {
    packer *state = context;
    listed_file file;
    TRY(locate(state, row, &file, error));
    state->bytes += file.size;
    TRY(keys_add(&state->ids, (int64_t)row->header.id, row->line, error));
    TRY(output_spare(&state->output, file.path, error));
    return check_interrupt(error);
}

static mxr_status read_file(const packer *state, const mxr_image_list_row *row,
                            const listed_file *file, char *bytes) {
    FILE *stream = fopen(file->path, "rb");
    if (!stream) return refuse(state, row, file->path, MXR_IO, strerror(errno));
    bool whole = fread(bytes, 1, file->size, stream) == file->size && getc(stream) == EOF;
    mxr_status status = MXR_OK;
    if (!whole)
        status = refuse(state, row, file->path, MXR_IO,
                        ferror(stream) ? strerror(errno) : "the file changed while it was read");
    fclose(stream);
    return status;
}

static mxr_status write_row(void *context, const mxr_image_list_row *row, mxr_error *error) {
    packer *state = context;
    listed_file file;
    TRY(locate(state, row, &file, error));
    char *record = malloc(file.record_size);
    if (!record) return refuse(state, row, file.path, MXR_NO_MEMORY, "no memory for the file");

    mxr_status status =
        mxr_image_record_pack(&row->header, (mxr_blob){0}, record, file.record_size, error);
    if (status == MXR_OK)
        status = read_file(state, row, &file, record + file.record_size - file.size);
    if (status == MXR_OK)
        status = output_record(&state->output, (int64_t)row->header.id,
                               (mxr_blob){record, file.record_size}, error);
    free(record);
    state->records++;
    progress_advance(file.size);
    return status;
}

static mxr_status pack(packer *state) {
    cli_job *job = state->job;
    TRY(output_begin(&state->output, OUTPUT_PACK, job, (const char *[]){job->input, NULL}));
    TRY(mxr_image_list_read(job->input, NULL, NULL, check_row, state, &job->error));
    if (!state->ids.count) return fail(&job->error, MXR_CORRUPT, "%s has no rows", job->input);
    TRY(keys_check(&state->ids, job->input, "lines", &job->error));
    progress_start("packing", state->bytes);
    return mxr_image_list_read(job->input, NULL, NULL, write_row, state, &job->error);
}

mxr_status run_pack(cli_job *job) {
    packer state = {.job = job};
    mxr_status status = pack(&state);
    free(state.ids.at);
    TRY(output_finish(&state.output, status, &job->error));
    report_written(job, &state.output, state.records);
    return MXR_OK;
}

/**
 * \file
 * \brief From the name that the user typed to a pack: the file, and the index beside it.
 *
 * An index that cannot be parsed does not end the job here. `verify` must still check the records,
 * so the fault is handed on and each command decides.
 */
#include "cli.h"

#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

mxr_status make_path(char path[PATH_MAX], mxr_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length < PATH_MAX) return MXR_OK;
    return fail(error, MXR_OUT_OF_RANGE, "a path is too long: %.80s...", path);
}

int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

bool exists(const char *path) {
    struct stat found;
    return lstat(path, &found) == 0;
}

mxr_status index_beside(const char *path, char index_path[PATH_MAX], mxr_error *error) {
    const char *dot = strrchr(path + folder_length(path), '.');
    int stem = dot ? (int)(dot - path) : (int)strlen(path);
    return make_path(index_path, error, "%.*s.idx", stem, path);
}

/** Windows and FAT ignore case, so a data set that was copied from them may have `TRAIN.IDX`. */
mxr_status find_index_beside(const char *path, char index_path[PATH_MAX], mxr_error *error) {
    TRY(index_beside(path, index_path, error));
    char capitals[PATH_MAX];
    TRY(make_path(capitals, error, "%.*sIDX", (int)strlen(index_path) - 3, index_path));
    if (!exists(index_path) && exists(capitals)) memcpy(index_path, capitals, PATH_MAX);
    return MXR_OK;
}

mxr_recordio_config reader_config(const cli_job *job) {
    return (mxr_recordio_config){.join = (mxr_recordio_join)job->value[OPTION_JOIN],
                                 .source = watched_source()};
}

static mxr_status find_index(cli_job *job, char path[PATH_MAX]) {
    const char *named = job->text[OPTION_INDEX];
    if (named && job->text[OPTION_NO_INDEX])
        return fail(&job->error, MXR_INVALID_ARGUMENT, "give --index or --no-index, not both");
    if (named) return make_path(path, &job->error, "%s", named);
    if (job->text[OPTION_NO_INDEX]) return MXR_OK;

    TRY(find_index_beside(job->input, path, &job->error));
    if (!exists(path)) path[0] = '\0';
    return MXR_OK;
}

mxr_status with_input(cli_job *job, mxr_status (*work)(cli_job *, const cli_input *)) {
    cli_input input = {.pack = {.path = job->input, .config = reader_config(job)}};
    TRY(find_index(job, input.index_path));

    mxr_recordio_reader *reader;
    TRY(mxr_recordio_reader_open(job->input, &input.pack.config, &reader, &job->error));
    input.size = mxr_recordio_reader_file_size(reader);
    mxr_recordio_reader_destroy(reader);

    mxr_record_index *index = NULL;
    if (input.index_path[0]) {
        mxr_status loaded =
            mxr_record_index_load(input.index_path, NULL, NULL, &index, &job->error);
        if (loaded == MXR_SYNTAX || loaded == MXR_OUT_OF_RANGE)
            input.index_fault = job->error;
        else
            TRY(loaded);
    }
    input.pack.index = index;
    progress_start("reading", input.size);
    mxr_status status = work(job, &input);
    mxr_record_index_destroy(index);
    return status;
}

mxr_status require_sound_index(cli_job *job, const cli_input *input) {
    if (input->index_fault.status == MXR_OK) return MXR_OK;
    return fail(&job->error, input->index_fault.status, "%.900s; --no-index does without its keys",
                input->index_fault.message);
}

/**
 * \file
 * \brief Which names an output may take.
 *
 * A mistyped `-o` must never cost data. `--force` says that the user's earlier output may go, and
 * no more than that. So even with it, a name is refused if it is an input's, if it is the index of
 * another pack, or if it is a folder that holds anything but extracted files.
 */
#include "cli.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

/** \brief Tells whether two paths are one name in one folder, even if no file has that name yet. */
static bool is_same_name(const char *one, const char *other) {
    char a[PATH_MAX], b[PATH_MAX];
    mxr_error ignored;
    return strcmp(one + folder_length(one), other + folder_length(other)) == 0 &&
           make_path(a, &ignored, "%.*s.", folder_length(one), one) == MXR_OK &&
           make_path(b, &ignored, "%.*s.", folder_length(other), other) == MXR_OK &&
           is_same_file(a, b);
}

static mxr_status refuse_input(const char *target, const char *input, mxr_error *error) {
    return fail(error, MXR_INVALID_ARGUMENT, "the output %s %s the input %s; choose another name",
                target, exists(input) ? "is" : "would be taken for", input);
}

/** This is asked for each of a million images, so it makes no system call of its own. */
mxr_status check_spared(const cli_output *output, const char *path, const struct stat *input,
                        mxr_error *error) {
    for (const cli_file *file = output->files; file < output->files + output->count; file++)
        if (file->replaces && file->replaced.st_dev == input->st_dev &&
            file->replaced.st_ino == input->st_ino)
            return refuse_input(file->target, path, error);
    return MXR_OK;
}

/** \brief Fails unless `path` is free, or is a regular file that may go and is no input. */
static mxr_status check_file(const char *path, bool force, const char *const *inputs,
                             mxr_error *error) {
    for (; *inputs; inputs++)
        if (is_same_file(path, *inputs) || is_same_name(path, *inputs))
            return refuse_input(path, *inputs, error);
    if (!exists(path)) return MXR_OK;
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode))
        return fail(error, MXR_INVALID_ARGUMENT, "%s exists and is not a regular file", path);
    if (force) return MXR_OK;
    return fail(error, MXR_INVALID_ARGUMENT, "%s exists; --force replaces it", path);
}

/** \brief Tells whether a file starts with a record. */
static bool holds_records(const char *path) {
    mxr_recordio_reader *reader;
    if (mxr_recordio_reader_open(path, NULL, &reader, NULL) != MXR_OK) return false;
    size_t size;
    mxr_status status = mxr_recordio_reader_read_at(reader, 0, NULL, 0, &size, NULL, NULL);
    mxr_recordio_reader_destroy(reader);
    return status == MXR_OK;
}

/**
 * \brief Fails if the index of the new pack `path` would also be that of another pack.
 *
 * An index is named without its pack's extension, so `a.rec.1` and `a.rec.2` both claim
 * `a.rec.idx`. Readers of the older pack would then look up its keys at the new pack's offsets.
 */
static mxr_status check_index_is_free(const char *path, const char *index, mxr_error *error) {
    char other[PATH_MAX], its_index[PATH_MAX];
    TRY(make_path(other, error, "%.*s.", folder_length(path), path));
    DIR *folder = opendir(other);
    if (!folder) return MXR_OK; /* A folder that is missing is reported when the draft is made. */
    bool is_taken = false;
    for (const struct dirent *entry; !is_taken && (entry = readdir(folder));)
        is_taken =
            make_path(other, error, "%.*s%s", folder_length(path), path, entry->d_name) == MXR_OK &&
            mxr_pack_own_index(other, NULL, its_index, PATH_MAX, NULL, NULL) == MXR_OK &&
            strcmp(its_index, index) == 0 && !is_same_file(other, path) && holds_records(other);
    closedir(folder);
    if (!is_taken) return MXR_OK;
    return fail(error, MXR_INVALID_ARGUMENT,
                "%s and %s would share the index %s; let the names differ before the last dot",
                path, other, index);
}

/** \brief Measures the number that `extract` would have put at the start of a name; 0 if none. */
static size_t extracted_number(const char *name) {
    size_t digits = strspn(name, "0123456789");
    return digits == EXTRACTED_DIGITS || (digits > EXTRACTED_DIGITS && name[0] != '0') ? digits : 0;
}

/** A user's own files may be numbered too: `00000001.xml`, or COCO's `000000000139.jpg`. */
static bool is_extracted_file(const char *name) {
    size_t digits = extracted_number(name);
    if (!digits) return strcmp(name, EXTRACTED_LIST) == 0 || strcmp(name, EXTRACTED_HEADERS) == 0;
    const char *extension = name + digits;
    return strcmp(extension, ".bin") == 0 ||
           (strrchr(name, '.') == extension && mxr_is_image_name(name));
}

/**
 * \brief Fails unless all that is in a folder was extracted, and may go.
 *
 * `has_list` says whether the top folder has a list, without which no name in it counts as
 * extracted. A folder that is named by a number holds a class, and is checked in the same way.
 */
static mxr_status check_entries(const char *top, bool has_list, bool force,
                                const char *const *inputs, mxr_error *error) {
    DIR *folder = opendir(top);
    if (!folder) return fail_system(error, "list", top);
    mxr_status status = MXR_OK;
    for (const struct dirent *entry; status == MXR_OK && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) continue;
        char path[PATH_MAX];
        struct stat found;
        status = make_path(path, error, "%s/%s", top, name);
        if (status != MXR_OK) break;
        if (has_list && is_extracted_file(name))
            status = check_file(path, force, inputs, error);
        else if (has_list && !name[extracted_number(name)] && lstat(path, &found) == 0 &&
                 S_ISDIR(found.st_mode))
            status = check_entries(path, has_list, force, inputs, error);
        else
            status = fail(error, MXR_INVALID_ARGUMENT,
                          "%s is no extracted file, so its folder will not be replaced; name a new "
                          "or empty folder",
                          path);
    }
    closedir(folder);
    return status;
}

/** Even `--force` replaces only a folder of extracted files: `-o ~` must not cost a home. */
static mxr_status check_folder(const char *path, bool force, const char *const *inputs,
                               mxr_error *error) {
    struct stat found;
    if (lstat(path, &found) != 0) return MXR_OK;
    if (!S_ISDIR(found.st_mode))
        return fail(error, MXR_INVALID_ARGUMENT, "%s exists and is not a folder", path);
    if (is_same_file(path, "."))
        return fail(error, MXR_INVALID_ARGUMENT, "%s is the current folder; name a new one", path);
    char list[PATH_MAX];
    TRY(make_path(list, error, "%s/" EXTRACTED_LIST, path));
    return check_entries(path, exists(list), force, inputs, error);
}

/** For a pack this covers the index too, which is the next file. */
mxr_status check_target(const cli_file *file, bool force, const char *const *inputs,
                        mxr_error *error) {
    if (file->kind == OUTPUT_FOLDER) return check_folder(file->target, force, inputs, error);
    TRY(check_file(file->target, force, inputs, error));
    if (file->kind == OUTPUT_FILE) return MXR_OK;
    TRY(check_file(file[1].target, true, inputs, error));
    TRY(check_index_is_free(file->target, file[1].target, error));
    return check_file(file[1].target, force, inputs, error);
}

mxr_status name_beside(const char *beside, const char *ending, char path[PATH_MAX],
                       mxr_error *error) {
    char index[PATH_MAX];
    TRY(mxr_pack_own_index(beside, NULL, index, sizeof index, NULL, error));
    return make_path(path, error, "%.*s%s", (int)(strrchr(index, '.') - index), index, ending);
}

mxr_status name_class_names(const char *beside, char path[PATH_MAX], mxr_error *error) {
    return name_beside(beside, ".classes.txt", path, error);
}

mxr_status check_no_stale_names(cli_job *job, bool keeps_labels) {
    char names[PATH_MAX], of_input[PATH_MAX];
    TRY(name_class_names(job->text[OPTION_OUTPUT], names, &job->error));
    TRY(name_class_names(job->input, of_input, &job->error));
    if (!exists(names) || (keeps_labels && is_same_file(names, of_input))) return MXR_OK;
    return fail(&job->error, MXR_INVALID_ARGUMENT,
                "%s would pass for the names of the new pack's classes; remove it", names);
}

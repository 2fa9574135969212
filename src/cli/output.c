/**
 * \file
 * \brief Outputs that appear whole or not at all.
 *
 * Everything is written in a *stage*, a hidden folder beside the output and so on the same file
 * system, and gets its real name by `rename` once the last byte is on the disk. Whatever is
 * replaced moves into the stage first, from where it can be put back. Removing the stage is then
 * the one clean-up, for success and failure alike.
 *
 * A pack has two names and no system call renames both. The old index leaves first and the new one
 * arrives last, so even `kill -9` cannot leave records beside an index that is not theirs.
 */
#include "cli.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/** Also tells that two files would be one, where neither exists yet. */
static bool is_same_name(const char *one, const char *other) {
    char a[PATH_MAX], b[PATH_MAX];
    mxr_error ignored;
    return strcmp(one + folder_length(one), other + folder_length(other)) == 0 &&
           make_path(a, &ignored, "%.*s.", folder_length(one), one) == MXR_OK &&
           make_path(b, &ignored, "%.*s.", folder_length(other), other) == MXR_OK &&
           is_same_file(a, b);
}

static mxr_status spare(const char *target, const char *input, mxr_error *error) {
    if (!is_same_file(target, input) && !is_same_name(target, input)) return MXR_OK;
    return fail(error, MXR_INVALID_ARGUMENT, "the output %s %s the input %s; choose another name",
                target, exists(input) ? "is" : "would be taken for", input);
}

mxr_status output_spare(const cli_output *output, const char *input, mxr_error *error) {
    for (int i = 0; i < output->count; i++)
        TRY(spare(output->target[i], input, error));
    return MXR_OK;
}

static mxr_status check_file(const cli_output *output, const char *path, const char *const *inputs,
                             mxr_error *error) {
    for (; *inputs; inputs++)
        TRY(spare(path, *inputs, error));
    if (!exists(path)) return MXR_OK;
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode))
        return fail(error, MXR_INVALID_ARGUMENT, "%s exists and is not a regular file", path);
    if (output->force) return MXR_OK;
    return fail(error, MXR_INVALID_ARGUMENT, "%s exists; --force replaces it", path);
}

/** A user's own files may be numbered too: `00000001.xml`, or COCO's `000000000139.jpg`. */
static bool is_extracted_name(const char *name) {
    size_t digits = strspn(name, "0123456789");
    if (digits < EXTRACTED_DIGITS || (digits > EXTRACTED_DIGITS && name[0] == '0'))
        return strcmp(name, EXTRACTED_LIST) == 0;
    const char *extension = name + digits;
    return !strcmp(extension, ".jpg") || !strcmp(extension, ".png") || !strcmp(extension, ".bin");
}

static mxr_status check_entries(const cli_output *output, DIR *folder, const char *const *inputs,
                                mxr_error *error) {
    bool has_list = faccessat(dirfd(folder), EXTRACTED_LIST, F_OK, 0) == 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) continue;
        char path[PATH_MAX];
        TRY(make_path(path, error, "%s/%s", output->target[0], name));
        if (!has_list || !is_extracted_name(name))
            return fail(error, MXR_INVALID_ARGUMENT,
                        "%s is no extracted file, so its folder will not be replaced; name a new "
                        "or empty folder",
                        path);
        TRY(check_file(output, path, inputs, error));
    }
    return MXR_OK;
}

/** Even `--force` replaces only a folder of extracted files: `-o ~` must not cost a home. */
static mxr_status check_folder(const cli_output *output, const char *const *inputs,
                               mxr_error *error) {
    const char *path = output->target[0];
    struct stat found;
    if (lstat(path, &found) != 0) return MXR_OK;
    if (!S_ISDIR(found.st_mode))
        return fail(error, MXR_INVALID_ARGUMENT, "%s exists and is not a folder", path);
    if (is_same_file(path, "."))
        return fail(error, MXR_INVALID_ARGUMENT, "%s is the current folder; name a new one", path);
    DIR *folder = opendir(path);
    if (!folder) return fail_system(error, "list", path);
    mxr_status status = check_entries(output, folder, inputs, error);
    closedir(folder);
    return status;
}

static mxr_status check_targets(const cli_output *output, const char *const *inputs,
                                mxr_error *error) {
    if (output->kind == OUTPUT_FOLDER) return check_folder(output, inputs, error);
    for (int i = 0; i < output->count; i++)
        TRY(check_file(output, output->target[i], inputs, error));
    return MXR_OK;
}

static mxr_status name_targets(cli_output *output, const char *path, mxr_error *error) {
    if (strcmp(path, "-") == 0)
        return fail(error, MXR_INVALID_ARGUMENT,
                    "the output needs a name: standard output cannot appear whole or not at all");
    int length = (int)strlen(path);
    while (output->kind == OUTPUT_FOLDER && length > 1 && path[length - 1] == '/')
        length--;
    TRY(make_path(output->target[0], error, "%.*s", length, path));
    if (output->kind != OUTPUT_PACK) return MXR_OK;

    TRY(index_beside(path, output->target[1], error));
    if (strcmp(path, output->target[1]) != 0) return MXR_OK;
    return fail(error, MXR_INVALID_ARGUMENT, "%s is the name of the index; name the .rec file",
                path);
}

static int write_stream(void *stream, const void *bytes, size_t size, size_t *count) {
    *count = size;
    return fwrite(bytes, 1, size, stream) == size ? 0 : errno;
}

mxr_status frame_stream(FILE *stream, const char *name, mxr_recordio_writer **writer,
                        mxr_error *error) {
    return mxr_recordio_writer_create(&(mxr_byte_sink){.context = stream, .write = write_stream},
                                      name, NULL, writer, error);
}

/** Messages name the target, since the user has never heard of the draft. */
static mxr_status create(FILE **stream, const char *draft, const char *target, mxr_error *error) {
    *stream = fopen(draft, "wbx");
    return *stream ? MXR_OK : fail_system(error, "create", target);
}

/**
 * What was private stays so. Only root can keep the owner, and must, or the owner would be locked
 * out. If the old group cannot be kept, no other inherits its rights.
 */
static mxr_status inherit_access(const char *draft, const char *target, mxr_error *error) {
    struct stat old;
    if (stat(target, &old) != 0) return MXR_OK;
    if (chown(draft, old.st_uid, old.st_gid) != 0 && chown(draft, (uid_t)-1, old.st_gid) != 0)
        old.st_mode &= ~(mode_t)S_IRWXG;
    return chmod(draft, old.st_mode & 07777) == 0 ? MXR_OK : fail_system(error, "create", target);
}

static mxr_status create_in_folder(const cli_output *output, const char *name, FILE **stream,
                                   mxr_error *error) {
    char draft[PATH_MAX], target[PATH_MAX];
    TRY(make_path(draft, error, "%s/%s", output->draft[0], name));
    TRY(make_path(target, error, "%s/%s", output->target[0], name));
    TRY(create(stream, draft, output->target[0], error));
    mxr_status status = inherit_access(draft, target, error);
    if (status == MXR_OK) return MXR_OK;
    fclose(*stream);
    *stream = NULL;
    return status;
}

static mxr_status open_drafts(cli_output *output, mxr_error *error) {
    const char *target = output->target[0];
    char path[PATH_MAX];
    TRY(make_path(path, error, "%.*s.mxref-XXXXXX", folder_length(target), target));
    if (!mkdtemp(path)) return fail_system(error, "create", target);
    memcpy(output->stage, path, sizeof path);
    for (int i = 0; i < output->count; i++) {
        TRY(make_path(output->draft[i], error, "%s/new%d", output->stage, i));
        TRY(make_path(output->replaced[i], error, "%s/old%d", output->stage, i));
    }

    if (output->kind == OUTPUT_FOLDER) {
        if (mkdir(output->draft[0], 0777) != 0) return fail_system(error, "create", target);
        return create_in_folder(output, EXTRACTED_LIST, &output->text, error);
    }
    int last = output->count - 1;
    TRY(create(&output->text, output->draft[last], output->target[last], error));
    if (output->kind == OUTPUT_FILE) return MXR_OK;
    TRY(create(&output->framed, output->draft[0], target, error));
    return frame_stream(output->framed, target, &output->records, error);
}

mxr_status output_begin(cli_output *output, cli_output_kind kind, cli_job *job,
                        const char *const *inputs) {
    output->kind = kind;
    output->count = kind == OUTPUT_PACK ? 2 : 1;
    output->force = job->text[OPTION_FORCE];
    TRY(name_targets(output, job->text[OPTION_OUTPUT], &job->error));
    TRY(check_targets(output, inputs, &job->error));
    defer_interrupts();
    return open_drafts(output, &job->error);
}

mxr_status output_entry(cli_output *output, int64_t key, uint64_t offset, mxr_error *error) {
    char line[MXR_INDEX_LINE_CAPACITY];
    mxr_record_index_format_entry(key, offset, line);
    if (fputs(line, output->text) != EOF) return check_interrupt(error);
    return fail_system(error, "write", output->target[output->count - 1]);
}

mxr_status output_record(cli_output *output, int64_t key, mxr_blob record, mxr_error *error) {
    TRY(output_entry(output, key, mxr_recordio_writer_tell(output->records), error));
    return mxr_recordio_writer_write(output->records, record.data, record.size, error);
}

/** These files are not synchronised one by one, which would take hours for a million of them. */
mxr_status output_file(cli_output *output, const char *name, mxr_blob bytes, mxr_error *error) {
    FILE *stream;
    TRY(create_in_folder(output, name, &stream, error));
    bool written = fwrite(bytes.data, 1, bytes.size, stream) == bytes.size;
    if (fclose(stream) != 0 || !written) return fail_system(error, "write", output->target[0]);
    return check_interrupt(error);
}

/** A full disk may show only now, and on a network file system only at `fsync`. */
static mxr_status synchronise(FILE *stream, const char *target, mxr_error *error) {
    if (fflush(stream) == 0 && !ferror(stream) && fsync(fileno(stream)) == 0) return MXR_OK;
    return fail_system(error, "write", target);
}

/**
 * Renames in turn, and undoes them all if one fails. A lone file is replaced in a single step.
 *
 * If undoing fails too, the stage holds the only copy of the old output, and so is left in place.
 */
static mxr_status swap_in(cli_output *output, mxr_error *error) {
    const char *from[4], *to[4];
    int moves = 0;
    for (int i = output->count - 1; i >= 0; i--) {
        if (output->kind == OUTPUT_FILE || !exists(output->target[i])) continue;
        from[moves] = output->target[i];
        to[moves++] = output->replaced[i];
    }
    for (int i = 0; i < output->count; i++) {
        from[moves] = output->draft[i];
        to[moves++] = output->target[i];
    }

    for (int done = 0; done < moves; done++) {
        if (rename(from[done], to[done]) == 0) continue;
        mxr_status status = fail_system(error, "create", output->target[0]);
        while (done > 0 && rename(to[done - 1], from[done - 1]) == 0)
            done--;
        if (done > 0) {
            warn("cannot restore %s; what is missing of it is in %s", output->target[0],
                 output->stage);
            output->stage[0] = '\0';
        }
        return status;
    }
    return MXR_OK;
}

static mxr_status publish(cli_output *output, mxr_error *error) {
    if (output->records) {
        TRY(mxr_recordio_writer_flush(output->records, error));
        TRY(synchronise(output->framed, output->target[0], error));
    }
    TRY(synchronise(output->text, output->target[output->count - 1], error));
    /* A job may take hours, in which someone else may have taken the name. */
    TRY(check_targets(output, (const char *[]){NULL}, error));
    for (int i = 0; i < output->count; i++)
        TRY(inherit_access(output->draft[i], output->target[i], error));
    TRY(check_interrupt(error));
    return swap_in(output, error);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info, (void)type, (void)walk;
    return remove(path);
}

mxr_status output_finish(cli_output *output, mxr_status status, mxr_error *error) {
    if (status == MXR_OK) status = publish(output, error);
    mxr_recordio_writer_discard(output->records);
    if (output->framed) fclose(output->framed);
    if (output->text) fclose(output->text);
    if (output->stage[0] && nftw(output->stage, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0)
        warn("cannot remove %s: %s", output->stage, strerror(errno));
    return status;
}

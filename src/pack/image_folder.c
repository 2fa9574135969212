/**
 * \file
 * \brief A tree of class folders, read as the list that `im2rec --list --recursive` would write.
 *
 * A label is only a position in a sorted list of names. A model that was trained on the class
 * numbers of torchvision's ImageFolder and is scored on a pack needs the pack to have the same
 * ones:
 *
 *     cats/1.jpg           id 0, class 0
 *     cats/2.jpg           id 1, class 0
 *     dogs/boxes.txt       passed over
 *     dogs/images/1.jpg    id 2, class 1
 *
 * ImageFolder numbers the top folders, and `im2rec` every folder that holds an image. They agree as
 * long as each top folder has its images in one place. Where they do not, the tree is often not
 * what the user meant (its top folders are `train` and `val`), so it is refused and not guessed at.
 */
#include <mxref/image_folder.h>

#include "core/fail.h"
#include "core/memory.h"
#include "io/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/** A visit to a tree. */
typedef struct tree {
    const mxr_image_folder_config *config; /**< What is asked. */
    const mxr_byte_source *source;         /**< Never NULL. */
    mxr_buffer path;                       /**< The current path, with a NUL just past its size. */
    size_t root_size;                      /**< The bytes of it that name the root, with a slash. */
    uint64_t images;                       /**< How many rows have been given. */
    uint64_t label;                        /**< The current class. */
    uint64_t class_start;                  /**< How many rows came before the current class. */
    bool has_loose_images;                 /**< Whether the root itself holds images. */
} tree;

/** The names in one folder. */
typedef struct listing {
    mxr_buffer text;  /**< Each name and its NUL, as the system gave them. */
    size_t count;     /**< How many there are. */
    const char **all; /**< Pointers to them, sorted. */
} listing;

/** Case is folded by hand, since in a Turkish locale `TIF` is not `tif`. */
bool mxr_is_image_name(const char *name) {
    static const char *const extensions[] = {".jpg", ".jpeg", ".jpe", ".jfif", ".png",
                                             ".bmp", ".gif",  ".tif", ".tiff", ".webp",
                                             ".jp2", ".pbm",  ".pgm", ".ppm",  ".pnm"};
    const char *dot = strrchr(name, '.');
    char lower[sizeof ".jpeg"] = "";
    if (!dot || strlen(dot) >= sizeof lower) return false;
    for (size_t i = 0; dot[i]; i++)
        lower[i] = (char)(dot[i] >= 'A' && dot[i] <= 'Z' ? dot[i] - 'A' + 'a' : dot[i]);
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
        if (strcmp(lower, extensions[i]) == 0) return true;
    return false;
}

static const char *path_of(const tree *visit) {
    return (const char *)visit->path.data;
}

/** \brief Cuts the current path to `keep` bytes, and adds a name and an ending. */
static mxr_status set_path(tree *visit, size_t keep, const char *name, const char *ending,
                           mxr_error *error) {
    visit->path.size = keep;
    MXR_TRY(mxr_buffer_append(&visit->path, name, strlen(name), error));
    MXR_TRY(mxr_buffer_append(&visit->path, ending, strlen(ending) + 1, error));
    visit->path.size--;
    return MXR_OK;
}

static void pass_over(const tree *visit) {
    const mxr_image_folder_config *config = visit->config;
    if (config->pass_over) config->pass_over(config->context, path_of(visit) + visit->root_size);
}

static int add_name(void *context, const char *name) {
    listing *names = context;
    names->count++;
    return mxr_buffer_append(&names->text, name, strlen(name) + 1, NULL) == MXR_OK ? 0 : ENOMEM;
}

/** In UTF-8 the order of bytes is that of code points, by which Python sorts. */
static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/** \brief Lists the folder at the current path, and sorts its names. */
static mxr_status list_names(const tree *visit, listing *names, mxr_error *error) {
    int code = visit->source->list(visit->source->context, path_of(visit), add_name, names);
    if (code) return mxr_fail_system(error, code, path_of(visit));
    names->all = mxr_allocate(names->text.allocator, names->count, sizeof *names->all, error);
    if (!names->all) return MXR_NO_MEMORY;
    const char *name = (const char *)names->text.data;
    for (size_t i = 0; i < names->count; name += strlen(name) + 1)
        names->all[i++] = name;
    qsort(names->all, names->count, sizeof *names->all, compare_names);
    return MXR_OK;
}

/**
 * \brief Gives the row of the image at the current path, if its class is beyond doubt.
 * \param folder_start How many rows came before the folder that holds the image.
 */
static mxr_status give_row(tree *visit, uint64_t folder_start, mxr_error *error) {
    const mxr_image_folder_config *config = visit->config;
    const char *path = path_of(visit) + visit->root_size;
    bool is_loose = !strchr(path, '/');
    if (visit->has_loose_images && !is_loose)
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "%.*s has images of no class beside its class folders; move them into one, "
                        "or away",
                        (int)visit->root_size, path_of(visit));
    if (folder_start > visit->class_start && !config->recurse)
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "%.*s has images in several folders; if those are the classes, name it as "
                        "the input, and if it is one class, set the option recurse",
                        (int)(visit->root_size + strcspn(path, "/")), path_of(visit));
    visit->has_loose_images = is_loose;
    double label = (double)visit->label;
    mxr_image_list_row row = {.header = {.label = label, .labels = &label, .id = visit->images++},
                              .path = path};
    return config->visit(config->context, &row, error);
}

/**
 * \brief Gives the images of a folder, and moves the names of its folders to the front of `names`.
 *
 * A broken link is an error only if its name is an image's; any other would be passed over anyway.
 */
static mxr_status take_files(tree *visit, listing *names, mxr_error *error) {
    size_t length = visit->path.size, folders = 0;
    uint64_t folder_start = visit->images;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->all[i];
        MXR_TRY(set_path(visit, length, name, "", error));
        mxr_file_info info = {.kind = MXR_FILE_OTHER};
        int code =
            name[0] == '.' ? 0 : visit->source->stat(visit->source->context, path_of(visit), &info);
        if (code && (code != ENOENT || mxr_is_image_name(name)))
            return mxr_fail_system(error, code, path_of(visit));
        if (!code && info.kind == MXR_FILE_DIRECTORY)
            names->all[folders++] = name;
        else if (info.kind == MXR_FILE_REGULAR && mxr_is_image_name(name))
            MXR_TRY(give_row(visit, folder_start, error));
        else
            pass_over(visit);
    }
    names->count = folders;
    return MXR_OK;
}

static mxr_status read_folder(tree *visit, mxr_error *error);

/**
 * \brief Reads a folder inside the one whose path has `length` bytes.
 *
 * A folder in the root is a class, and uses up a label only if it holds an image.
 */
static mxr_status enter(tree *visit, size_t length, const char *name, mxr_error *error) {
    bool is_class = length == visit->root_size;
    if (is_class) visit->class_start = visit->images;
    MXR_TRY(set_path(visit, length, name, "/", error));
    MXR_TRY(read_folder(visit, error));
    if (!is_class) return MXR_OK;
    MXR_TRY(set_path(visit, length, name, "/", error));
    if (visit->images > visit->class_start)
        visit->label++;
    else
        pass_over(visit);
    return MXR_OK;
}

/**
 * \brief Reads the folder at the current path, which ends with a slash: its files, then its
 * folders.
 *
 * A loop of links needs no watching: the system refuses the path once it holds too many.
 */
static mxr_status read_folder(tree *visit, mxr_error *error) {
    size_t length = visit->path.size;
    listing names = {.text.allocator = visit->config->allocator};
    mxr_status status = list_names(visit, &names, error);
    if (status == MXR_OK) status = take_files(visit, &names, error);
    for (size_t i = 0; status == MXR_OK && i < names.count; i++)
        status = enter(visit, length, names.all[i], error);
    mxr_release(names.text.allocator, names.all);
    mxr_buffer_destroy(&names.text);
    return status;
}

mxr_status mxr_image_folder_read(const char *root, const mxr_image_folder_config *config,
                                 mxr_error *error) {
    tree visit = {config, mxr_source_or_default(config->source),
                  .path.allocator = config->allocator};
    bool needs_slash = *root && root[strlen(root) - 1] != '/';
    mxr_status status = set_path(&visit, 0, root, needs_slash ? "/" : "", error);
    visit.root_size = visit.path.size;
    if (status == MXR_OK) status = read_folder(&visit, error);
    mxr_buffer_destroy(&visit.path);
    return status;
}

/**
 * \file
 * \brief URIs: only files that exist are read, in an order that the listing does not change, and a
 * name that exists means itself.
 *
 * The files are in memory, and each holds its own path. The long name gives a pattern room to be
 * slow, which libFuzzer's limits on time and memory then catch.
 */
#include "io/tests/fuzz.h"

#define FILE_NAMED(path)                                                                           \
    {                                                                                              \
        path, {                                                                                    \
            path, sizeof(path) - 1                                                                 \
        }                                                                                          \
    }
#define FIVE_TIMES(text) text text text text text

static const fake_node nodes[] = {
    {.path = "."},
    {.path = "d"},
    {.path = "d/e"},
    {.path = "/data"},
    {.path = "d;e"},
    {"empty", {"", 0}},
    FILE_NAMED("a"),
    FILE_NAMED("b"),
    FILE_NAMED("a;b"),
    FILE_NAMED("take#2"),
    FILE_NAMED("f[1]"),
    FILE_NAMED("f1"),
    FILE_NAMED("d/a"),
    FILE_NAMED("d/a.txt"),
    FILE_NAMED("d/e/a?"),
    FILE_NAMED("d/\xe9"),
    FILE_NAMED("d;e/f"),
    FILE_NAMED("/data/a"),
    FILE_NAMED(FIVE_TIMES(FIVE_TIMES("aaaaaaaaab"))),
    {0},
};

static mxr_status note_files(mxr_buffer *log, const char *uri, bool recurse, bool backwards) {
    fake_tree tree = {nodes, .lists_backwards = backwards};
    mxr_byte_source source = tree_source(&tree);
    mxr_split_config config = {.uri = uri, .num_parts = 1, .recurse = recurse, .source = &source};
    mxr_input_split *split;
    mxr_error error;
    mxr_status status = mxr_input_split_create(&config, &split, &error);
    if (status != MXR_OK) return status;

    uint64_t size = 0;
    for (mxr_blob line; mxr_input_split_next_record(split, &line, NULL) == MXR_OK;) {
        const fake_node *file = tree_find(&tree, mxr_input_split_location(split).path);
        CHECK(file && line.size == file->content.size && !memcmp(line.data, file->path, line.size));
        note(log, line.data, line.size);
        size += line.size;
    }
    CHECK(size > 0 && size == mxr_input_split_total_size(split));
    mxr_input_split_destroy(split);
    CHECK(tree.fuse.held == 0);
    return MXR_OK;
}

static void check_laws(const uint8_t *dials, mxr_blob input) {
    char *uri = strndup(input.data, input.size);
    mxr_buffer files = {0}, again = {0};
    mxr_status status = note_files(&files, uri, dials[0] % 2, false);
    CHECK(status == MXR_OK || status == MXR_NOT_FOUND || status == MXR_SYNTAX ||
          status == MXR_INVALID_ARGUMENT || status == MXR_OUT_OF_RANGE);
    if (status == MXR_OK) CHECK_OK(note_files(&again, uri, dials[0] % 2, true));
    CHECK(repeats(&files, &again));

    const fake_node *named = tree_find(&(fake_tree){.nodes = nodes}, uri);
    if (named && named->content.size) {
        note(&again, uri, strlen(uri));
        CHECK(repeats(&files, &again));
    }
    mxr_buffer_destroy(&files);
    free(uri);
}

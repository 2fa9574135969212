/**
 * \file
 * \brief A folder of classes gives one list in whatever order it is listed, and whichever call
 * fails.
 */
#include "io/tests/faults.h"

static const fake_node nodes[] = {
    {.path = "r"},
    {.path = "r/B"},
    {.path = "r/a"},
    {.path = "r/a/images"},
    {.path = "r/Empty"},
    TEXT_NODE("r/B/2.JPG", "x"),
    TEXT_NODE("r/B/10.png", "x"),
    TEXT_NODE("r/B/.10.png", "x"),
    TEXT_NODE("r/a/boxes.txt", "x"),
    TEXT_NODE("r/a/images/a name that outgrows the path.jpeg", "x"),
    TEXT_NODE("r/README", "x"),
    {0},
};

static mxr_status log_row(void *context, const mxr_image_list_row *row, mxr_error *error) {
    rig *run = context;
    char line[100];
    int length = snprintf(line, sizeof line, "%d %g %s\n", (int)row->header.id,
                          row->header.labels[0], row->path);
    CHECK_OK(mxr_buffer_append(&run->log, line, (size_t)length, NULL));
    return consult_fuse(run, error);
}

static mxr_status read_tree(rig *run, const void *root) {
    mxr_image_folder_config config = {
        .source = &run->source, .allocator = &run->allocator, .context = run, .visit = log_row};
    return mxr_image_folder_read(root, &config, &run->error);
}

int main(void) {
    static const char expected[] = "0 0 B/10.png\n1 0 B/2.JPG\n"
                                   "2 1 a/images/a name that outgrows the path.jpeg\n";
    for (int backwards = 0; backwards < 2; backwards++) {
        fake_tree tree = {.nodes = nodes, .lists_backwards = backwards};
        rig run;
        CHECK_OK(play(&run, tree, read_tree, backwards ? "r/" : "r"));
        CHECK(run.log.size == strlen(expected) && !memcmp(run.log.data, expected, run.log.size));
        mxr_buffer_destroy(&run.log);
        fail_every_call(tree, read_tree, "r", MXR_OK);
    }
    CHECK(!mxr_is_image_name("jpg") && !mxr_is_image_name("a.jpg.download"));
    return EXIT_SUCCESS;
}

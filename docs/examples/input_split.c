/**
 * \file
 * \brief InputSplit: three workers share the lines of a file without talking to each other.
 */
#undef NDEBUG
#include <mxref/mxref.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

static const char path[] = "example-input-split.txt";

static int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 1;
}

//! [parts]
static int print_part(FILE *output, uint32_t worker, uint32_t num_workers) {
    mxr_split_config config = {
        .uri = path, .type = MXR_SPLIT_TEXT, .part_index = worker, .num_parts = num_workers};
    mxr_input_split *split;
    mxr_error error;
    if (mxr_input_split_create(&config, &split, &error) != MXR_OK) return fail(error.message);

    mxr_blob line; /* no terminator, and no NUL */
    mxr_status status;
    while ((status = mxr_input_split_next_record(split, &line, &error)) == MXR_OK)
        fprintf(output, "%u:%.*s ", worker, (int)line.size, (const char *)line.data);
    mxr_input_split_destroy(split);
    return status == MXR_END ? 0 : fail(error.message);
}
//! [parts]

int main(void) {
    FILE *input = fopen(path, "wb"), *output = tmpfile();
    assert(input && output);
    fputs("ant\nbee\r\n\ncat\ndog\nelk", input);
    fclose(input);

    int failed = print_part(output, 0, 3) || print_part(output, 1, 3) || print_part(output, 2, 3);

    char printed[64] = "";
    rewind(output);
    failed |= !fgets(printed, sizeof printed, output);
    assert(strcmp(printed, "0:ant 0:bee 1:cat 1:dog 2:elk ") == 0);
    fclose(output);
    return remove(path) || failed;
}

/**
 * \file
 * \brief Real files that change under a split, and a real write that runs out of room.
 *
 * Whatever happens, the split gives records of the files that it was created on, or a failure.
 */
#include "core/tests/transcript.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void save(const char *path, const char *mode, const char *text) {
    FILE *file = fopen(path, mode);
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void grow(void) {
    save("b", "a", "later\n");
}

static void shrink(void) {
    CHECK(truncate("b", 4) == 0);
}

static void vanish(void) {
    CHECK(remove("b") == 0);
}

static void replace(void) {
    save("new", "w", "x1\nx2\n");
    CHECK(rename("new", "b") == 0);
}

static void move_away(void) {
    CHECK(chdir("elsewhere") == 0);
}

static void move_away_and_back(void) {
    CHECK(chdir("elsewhere") == 0 && chdir("..") == 0);
}

/** Of two files, `expected` is all that is seen if `change` comes after `before` records. */
static void check_pass(void (*change)(void), size_t before, const char *expected,
                       mxr_status ending) {
    save("a", "w", "a1\na2\n");
    save("b", "w", "b1\nb2\n");
    mxr_input_split *split;
    CHECK_OK(
        mxr_input_split_create(&(mxr_split_config){.uri = "a;b", .num_parts = 1}, &split, NULL));
    mxr_status status;
    mxr_blob record;
    for (size_t count = 0;; count++, expected += record.size) {
        if (count == before) change();
        if ((status = mxr_input_split_next_record(split, &record, NULL)) != MXR_OK) break;
        CHECK(record.size == 2 && strncmp(expected, record.data, 2) == 0);
    }
    CHECK(!*expected);
    CHECK_STATUS(status, ending);
    CHECK_STATUS(mxr_input_split_next_record(split, &record, NULL), ending);
    mxr_input_split_destroy(split);
}

static void changes_during_a_pass(void) {
    check_pass(grow, 1, "a1a2b1b2", MXR_END);
    check_pass(shrink, 1, "a1a2b1", MXR_TRUNCATED);
    check_pass(vanish, 1, "a1a2", MXR_NOT_FOUND);
    check_pass(replace, 1, "a1a2", MXR_NOT_FOUND);
    /* A file that is open stays the same file. */
    check_pass(vanish, 3, "a1a2b1b2", MXR_END);
    check_pass(replace, 3, "a1a2b1b2", MXR_END);
}

static void a_change_of_directory(void) {
    CHECK(mkdir("elsewhere", 0777) == 0);
    save("elsewhere/a", "w", "x1\nx2\n");
    check_pass(move_away_and_back, 0, "a1a2b1b2", MXR_END);
    check_pass(move_away, 0, "", MXR_NOT_FOUND);
    CHECK(remove("a") == 0 && chdir("..") == 0 && rmdir("elsewhere") == 0);
}

/** The pause lets the clock of the file system tick, since the inode may well be the old one. */
static void a_file_made_anew_between_epochs(void) {
    mxr_input_split *split;
    mxr_blob record;
    mxr_error error;
    uint64_t line;
    CHECK_OK(mxr_input_split_create(&(mxr_split_config){.uri = "b", .num_parts = 1}, &split, NULL));
    CHECK_OK(mxr_input_split_next_record(split, &record, NULL));
    CHECK_OK(mxr_input_split_next_record(split, &record, NULL));
    replace();
    CHECK_STATUS(mxr_input_split_line_number(split, &line, NULL), MXR_NOT_FOUND);
    mxr_input_split_destroy(split);

    CHECK_OK(mxr_input_split_create(&(mxr_split_config){.uri = "b", .num_parts = 1}, &split, NULL));
    vanish();
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    save("b", "w", "a longer line\n");
    CHECK_STATUS(mxr_input_split_next_record(split, &record, &error), MXR_NOT_FOUND);
    CHECK(strstr(error.message, "b: this is now another file"));
    mxr_input_split_destroy(split);
}

/** What did fit is whole records and then a torn one, which no reader takes for the end. */
static void a_full_disk(void) {
    struct rlimit roomy;
    CHECK(getrlimit(RLIMIT_FSIZE, &roomy) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    mxr_recordio_writer *writer;
    CHECK_OK(mxr_recordio_writer_open("a", NULL, &writer, NULL));
    for (int i = 0; i < 3; i++)
        CHECK_OK(mxr_recordio_writer_write(writer, "data", 4, NULL));
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){22, roomy.rlim_max}) == 0);
    mxr_status status = mxr_recordio_writer_close(writer, NULL);
    CHECK(setrlimit(RLIMIT_FSIZE, &roomy) == 0);
    CHECK_STATUS(status, MXR_IO);

    mxr_recordio_reader *reader;
    mxr_blob record;
    CHECK_OK(mxr_recordio_reader_open("a", NULL, &reader, NULL));
    CHECK_OK(mxr_recordio_reader_next(reader, &record, NULL));
    CHECK_STATUS(mxr_recordio_reader_next(reader, &record, NULL), MXR_TRUNCATED);
    mxr_recordio_reader_destroy(reader);
}

int main(void) {
    char folder[] = "test-faults-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    changes_during_a_pass();
    a_change_of_directory();
    a_file_made_anew_between_epochs();
    a_full_disk();
    CHECK(remove("a") == 0 && remove("b") == 0 && chdir("..") == 0 && rmdir(folder) == 0);
}

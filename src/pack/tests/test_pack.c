/**
 * \file
 * \brief What no vector reaches in a pack: visitors that stop, and a file that shrinks.
 */
#include "core/tests/check.h"

#include <string.h>
#include <unistd.h>

#define PATH "test-pack.rec"

/** Larger than the scan's buffer, so that each record needs a read of its own. */
enum {
    RECORD_SIZE = 300 * 1024
};

static void write_three_records(void) {
    static char record[RECORD_SIZE];
    memset(record, 'x', sizeof record);
    mxr_recordio_writer *writer;
    CHECK_OK(mxr_recordio_writer_open(PATH, NULL, &writer, NULL));
    for (int i = 0; i < 3; i++)
        CHECK_OK(mxr_recordio_writer_write(writer, record, sizeof record, NULL));
    CHECK_OK(mxr_recordio_writer_close(writer, NULL));
}

static mxr_status stop_at_second(void *count, const mxr_pack_place *place, mxr_blob record,
                                 mxr_error *error) {
    (void)place, (void)error;
    CHECK(record.size == RECORD_SIZE);
    return ++*(int *)count < 2 ? MXR_OK : MXR_END;
}

static void a_visitor_ends_a_survey(void) {
    int count = 0;
    mxr_pack_summary summary = {.records = 99};
    mxr_pack_visitor visitor = {&count, .record = stop_at_second};
    CHECK_STATUS(mxr_pack_survey(&(mxr_pack){.path = PATH}, &visitor, &summary, NULL), MXR_END);
    CHECK(count == 2 && summary.records == 99);
}

static mxr_status cut_file(void *context, const mxr_pack_place *place, mxr_blob record,
                           mxr_error *error) {
    (void)context, (void)record, (void)error;
    CHECK(truncate(PATH, (off_t)place->end) == 0);
    return MXR_OK;
}

/** Were it a finding, a repair would end well and lack the records that the file had. */
static void shrinking_is_a_failure_and_no_finding(void) {
    mxr_error error;
    mxr_pack_visitor visitor = {.record = cut_file};
    CHECK_STATUS(mxr_pack_scan(&(mxr_pack){.path = PATH}, &visitor, &error), MXR_TRUNCATED);
    CHECK(strstr(error.message, "shrunk"));
}

static void unknown_values(void) {
    CHECK(strcmp(mxr_pack_cause_name((mxr_pack_cause)99), "unknown") == 0);
    CHECK(strcmp(mxr_layout_kind_name((mxr_layout_kind)99), "unknown") == 0);
    mxr_pack pack = {.path = PATH, .config.join = (mxr_recordio_join)99};
    CHECK_STATUS(mxr_pack_scan(&pack, &(mxr_pack_visitor){0}, NULL), MXR_INVALID_ARGUMENT);
}

int main(void) {
    write_three_records();
    a_visitor_ends_a_survey();
    shrinking_is_a_failure_and_no_finding();
    unknown_values();
    CHECK(remove(PATH) == 0);
    return EXIT_SUCCESS;
}

/**
 * \file
 * \brief Reads a list, and looks into a small face set before and after it is damaged.
 */
#include <mxref/mxref.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIST "example-pack.lst"
#define MENDED "example-mended.rec"
#define RECORDS "example-pack.rec"

static mxr_error error;

static void expect(bool condition) {
    if (condition) return;
    fprintf(stderr, "unexpected result; last error: %s\n", error.message);
    exit(EXIT_FAILURE);
}

static void write_text(const char *path, const char *mode, long offset, const char *text) {
    FILE *file = fopen(path, mode);
    expect(file && fseek(file, offset, SEEK_SET) == 0 && fputs(text, file) >= 0 && !fclose(file));
}

//! [list]
/* Each row becomes a record. The path stands in for the image, and `-` for none. */
static mxr_status write_row(void *writer, const mxr_image_list_row *row, mxr_error *failure) {
    mxr_blob image = {row->path, strcmp(row->path, "-") ? strlen(row->path) : 0};
    char record[64];
    size_t size;
    mxr_status status = mxr_image_record_size(&row->header, image.size, &size, failure);
    if (status == MXR_OK)
        status = mxr_image_record_pack(&row->header, image, record, sizeof record, failure);
    return status == MXR_OK ? mxr_recordio_writer_write(writer, record, size, failure) : status;
}

static void make_pack(void) {
    write_text(LIST, "w", 0, "id,label,path\r\n1,0,a b.jpg\r\n2,0,c.jpg\r\n0,3,4,-\r\n3,1,3,-\r\n");
    mxr_recordio_writer *writer;
    expect(mxr_recordio_writer_open(RECORDS, NULL, &writer, &error) == MXR_OK);
    expect(mxr_image_list_read(LIST, NULL, NULL, write_row, writer, &error) == MXR_OK);
    expect(mxr_recordio_writer_close(writer, &error) == MXR_OK);
}
//! [list]

static void look_inside(const mxr_pack *pack) {
    //! [layout]
    mxr_pack_layout layout;
    expect(mxr_pack_layout_detect(pack, &layout, &error) == MXR_OK);
    expect(layout.kind == MXR_LAYOUT_INSIGHTFACE);
    expect(mxr_pack_layout_is_metadata(&layout, 0) && mxr_pack_layout_is_metadata(&layout, 3));
    expect(!mxr_pack_layout_is_metadata(&layout, 1) && !mxr_pack_layout_is_metadata(&layout, 2));
    //! [layout]

    //! [survey]
    mxr_pack_summary summary;
    expect(mxr_pack_survey(pack, NULL, &summary, &error) == MXR_OK);
    expect(summary.records == 4 && summary.samples == 2 && summary.classes == 1);
    expect(summary.findings == 0);
    //! [survey]

    //! [dataset]
    mxr_dataset *dataset;
    expect(mxr_dataset_open(RECORDS, NULL, &dataset, &error) == MXR_OK);
    expect(mxr_dataset_list(dataset)->count == 2); /* the metadata is left out */
    mxr_sample sample = {0};
    for (size_t i = 0; i < mxr_dataset_list(dataset)->count; i++) {
        expect(mxr_dataset_read(dataset, i, &sample, &error) == MXR_OK);
        printf("key %" PRId64 " has %zu bytes\n", sample.key, sample.record.size);
    }
    mxr_sample_release(&sample);
    mxr_dataset_destroy(dataset);
    //! [dataset]
}

//! [salvage]
static mxr_status count_record(void *count, const mxr_pack_place *place, mxr_blob record,
                               mxr_error *failure) {
    (void)place, (void)record, (void)failure;
    ++*(int *)count;
    return MXR_OK;
}

static mxr_status print_finding(void *count, const mxr_pack_finding *finding, mxr_error *failure) {
    (void)count, (void)failure;
    printf("bytes %" PRIu64 " to %" PRIu64 ": %s\n", finding->place.offset, finding->place.end,
           finding->message);
    return MXR_OK;
}

static void salvage(const mxr_pack *pack) {
    write_text(RECORDS, "r+", 40, "oops"); /* over the second record's magic */
    int saved = 0;
    mxr_pack_visitor visitor = {
        .context = &saved, .record = count_record, .finding = print_finding};
    expect(mxr_pack_scan(pack, &visitor, &error) == MXR_OK);
    expect(saved == 2); /* with no index, nothing confirms where the first one ends */
}
//! [salvage]

//! [repair]
static mxr_status print_entry(void *index, int64_t key, uint64_t offset, mxr_error *failure) {
    (void)failure;
    char line[MXR_INDEX_LINE_CAPACITY];
    mxr_record_index_format_entry(key, offset, line);
    return fputs(line, index) >= 0 ? MXR_OK : MXR_IO;
}

static void repair(const mxr_pack *pack) {
    mxr_recordio_writer *writer;
    expect(mxr_recordio_writer_open(MENDED, NULL, &writer, &error) == MXR_OK);
    mxr_salvage_config config = {.context = stdout, .entry = print_entry};
    mxr_salvage_summary saved;
    expect(mxr_pack_salvage(pack, &config, writer, &saved, &error) == MXR_OK);
    expect(mxr_recordio_writer_close(writer, &error) == MXR_OK);
    expect(saved.records == 2 && saved.ids_are_keys);
}
//! [repair]

int main(void) {
    make_pack();
    mxr_pack pack = {.path = RECORDS};
    look_inside(&pack);
    salvage(&pack);
    repair(&pack);
    expect(remove(MENDED) == 0);
    expect(remove(LIST) == 0 && remove(RECORDS) == 0);
    return EXIT_SUCCESS;
}

/**
 * \file
 * \brief RecordIO: image records written, read in sequence, and read by key.
 */
#undef NDEBUG
#include <mxref/mxref.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

static const char path[] = "example-recordio.rec";

static int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 1;
}

static int write_images(void) {
    mxr_error error;
    //! [write]
    mxr_recordio_writer *writer;
    mxr_status status = mxr_recordio_writer_open(path, NULL, &writer, &error);
    if (status != MXR_OK) return fail(error.message);

    for (uint64_t id = 100; status == MXR_OK && id < 103; id++) {
        const mxr_image_header header = {.label = 7, .id = id};
        const mxr_blob image = {"pixels", 6};
        unsigned char record[MXR_IMAGE_HEADER_SIZE + 6];
        status = mxr_image_record_pack(&header, image, record, sizeof record, &error);
        if (status == MXR_OK)
            status = mxr_recordio_writer_write(writer, record, sizeof record, &error);
    }
    if (status == MXR_OK)
        status = mxr_recordio_writer_close(writer, &error); /* a full disk may show only now */
    else
        mxr_recordio_writer_discard(writer);
    //! [write]
    return status == MXR_OK ? 0 : fail(error.message);
}

static int read_in_sequence(void) {
    mxr_error error;
    //! [read]
    mxr_recordio_reader *reader;
    if (mxr_recordio_reader_open(path, NULL, &reader, &error) != MXR_OK) return fail(error.message);

    mxr_blob record;
    mxr_status status;
    size_t count = 0;
    while ((status = mxr_recordio_reader_next(reader, &record, &error)) == MXR_OK)
        count++;
    mxr_recordio_reader_destroy(reader);
    if (status != MXR_END) return fail(error.message); /* damage never looks like the end */
    //! [read]
    assert(count == 3);
    return 0;
}

static int read_by_key(void) {
    mxr_error error;
    mxr_recordio_reader *reader;
    if (mxr_recordio_reader_open(path, NULL, &reader, &error) != MXR_OK) return fail(error.message);
    //! [lookup]
    mxr_record_index *index = NULL; /* mxr_record_index_load() would read an .idx file */
    mxr_status status = mxr_record_index_build(reader, MXR_KEYS_BY_ID, NULL, &index, &error);

    unsigned char record[256];
    size_t size;
    mxr_image_record image;
    if (status == MXR_OK)
        status =
            mxr_record_index_read(index, 101, reader, record, sizeof record, &size, NULL, &error);
    if (status == MXR_OK && size <= sizeof record) {
        status = mxr_image_record_unpack((mxr_blob){record, size}, &image, &error);
        assert(status == MXR_OK && image.id == 101 && mxr_image_record_label(&image, 0) == 7);
    }
    mxr_record_index_destroy(index);
    //! [lookup]
    mxr_recordio_reader_destroy(reader);
    if (status != MXR_OK) return fail(error.message);
    assert(size == 30 && memcmp(record + 24, "pixels", 6) == 0);
    return 0;
}

int main(void) {
    return write_images() || read_in_sequence() || read_by_key() || remove(path);
}

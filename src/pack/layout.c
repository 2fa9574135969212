/**
 * \file
 * \brief Telling image records from plain ones, and InsightFace's metadata from images.
 *
 * Neither convention has a signature, so both are recognised by what would be a great coincidence
 * in any other file. Most bytes, read as an image header, announce more labels than their record
 * could hold; one record may pass by luck or fail by damage, so a hundred vote.
 *
 * InsightFace hides a table of contents among the images, in records with two labels and no image:
 *
 *     key       0        1  2      3
 *     labels    (3, 4)   0  0      (1, 3)
 *               root     images    identity 0 has the keys from 1 up to 3
 *
 * Its own readers take any list of labels at key 0 for the root, and so misread every multi-label
 * file. Here the root must lack an image too, and the images must end where it says. It says so in
 * float32, though, and the largest face sets have more than 2^24 images; so the end is looked for
 * among all the keys that round to the stated one.
 */
#include <mxref/pack_layout.h>

#include "core/fail.h"
#include "pack/pack.h"

#include <math.h>
#include <string.h>

enum {
    VOTERS = 100,
    RANGE_RECORD_SIZE = MXR_IMAGE_HEADER_SIZE + 2 * sizeof(float)
};

static bool starts_with(mxr_blob bytes, const char *prefix, size_t size) {
    return bytes.size >= size && memcmp(bytes.data, prefix, size) == 0;
}

const char *mxr_pack_image_extension(mxr_blob payload) {
    if (starts_with(payload, "\xff\xd8\xff", 3)) return "jpg";
    return starts_with(payload, "\x89PNG", 4) ? "png" : NULL;
}

/** The vote on image headers. */
typedef struct ballot {
    int voters;      /**< The records seen. */
    int headed;      /**< Those that can be read as image records. */
    bool is_telling; /**< Whether one of those is more than a run of zeros, as raw pixels are. */
} ballot;

/** A small integer, read as float32, is subnormal: such a "label" is some other format's field. */
static mxr_status vote(void *context, const mxr_pack_place *place, mxr_blob record,
                       mxr_error *error) {
    (void)place, (void)error;
    static const char zeros[MXR_IMAGE_HEADER_SIZE];
    ballot *votes = context;
    mxr_image_record image;
    if (mxr_image_record_unpack(record, &image, NULL) == MXR_OK &&
        fpclassify(mxr_image_record_label(&image, 0)) != FP_SUBNORMAL) {
        votes->headed++;
        if (!starts_with(record, zeros, sizeof zeros) || mxr_pack_image_extension(image.payload))
            votes->is_telling = true;
    }
    return ++votes->voters < VOTERS ? MXR_OK : MXR_END;
}

/**
 * The index is left out: a scan would first sort it, which takes longer than the vote.
 *
 * \meets{PACK-LAYOUT}
 */
mxr_status mxr_pack_has_image_headers(const mxr_pack *pack, bool *has_headers, mxr_error *error) {
    ballot votes = {0};
    mxr_status status = mxr_pack_scan(&(mxr_pack){pack->path, NULL, pack->config},
                                      &(mxr_pack_visitor){&votes, .record = vote}, error);
    if (status != MXR_END) MXR_TRY(status);
    *has_headers = 2 * votes.headed > votes.voters && votes.is_telling;
    return MXR_OK;
}

/** What is known of a face set. A key of 0 stands for none. */
typedef struct faces {
    bool has_root;           /**< Whether a candidate for the root was met. */
    int64_t images_end;      /**< The root's first label, if it is a root. */
    int64_t identities_end;  /**< Its second. */
    uint64_t first_identity; /**< The first key after the images. */
} faces;

/** \brief Bounds the distance between a key and the float32 that it was stored as. */
static int64_t slack(int64_t key) {
    return key / MXR_IMAGE_MAX_SAFE_LABEL;
}

static void read_root(const mxr_image_record *root, faces *found) {
    float a = mxr_image_record_label(root, 0), b = mxr_image_record_label(root, 1);
    found->has_root = true;
    if (a >= 2 && a <= b && b <= 0x1p31f && a == floorf(a) && b == floorf(b)) {
        found->images_end = (int64_t)a;
        found->identities_end = (int64_t)b;
    }
}

static mxr_status note_range_record(void *context, const mxr_pack_place *place, mxr_blob record,
                                    mxr_error *error) {
    (void)place, (void)error;
    faces *found = context;
    mxr_image_record image;
    if (mxr_image_record_unpack(record, &image, NULL) != MXR_OK || !mxr_is_range_record(&image))
        return MXR_OK;
    if (image.id == 0 && !found->has_root) read_root(&image, found);
    if (image.id != 0 && (!found->first_identity || image.id < found->first_identity))
        found->first_identity = image.id;
    return MXR_OK;
}

static mxr_status find_by_id(const mxr_pack *pack, faces *found, mxr_error *error) {
    MXR_TRY(mxr_pack_scan(pack, &(mxr_pack_visitor){found, .record = note_range_record}, error));
    uint64_t stated = (uint64_t)found->images_end, error_bound = (uint64_t)slack(found->images_end);
    if (!found->first_identity && found->images_end == found->identities_end)
        found->first_identity = stated;
    if (found->first_identity < stated - error_bound ||
        found->first_identity > stated + error_bound)
        found->first_identity = 0;
    return MXR_OK;
}

/** What a key leads to. */
typedef struct probe {
    enum {
        NO_RECORD,
        RANGE_RECORD,
        OTHER_RECORD
    } kind;                           /**< Absent and damaged are alike. */
    mxr_image_record image;           /**< A range record, pointing into `bytes`. */
    uint8_t bytes[RANGE_RECORD_SIZE]; /**< Any longer record is only measured. */
} probe;

static bool has_key(const mxr_record_index *index, int64_t key, uint64_t *offset) {
    return mxr_record_index_find(index, key, offset, NULL) == MXR_OK;
}

static mxr_status probe_key(const mxr_recordio_reader *reader, const mxr_record_index *index,
                            int64_t key, probe *result, mxr_error *error) {
    result->kind = NO_RECORD;
    uint64_t offset;
    if (!has_key(index, key, &offset)) return MXR_OK;

    mxr_error refusal;
    mxr_blob record = {result->bytes, 0};
    mxr_status status = mxr_recordio_reader_read_at(
        reader, offset, result->bytes, RANGE_RECORD_SIZE, &record.size, NULL, &refusal);
    if (mxr_is_damage(status)) return MXR_OK;
    if (status != MXR_OK) return mxr_fail(error, status, "%s", refusal.message);
    bool is_range = record.size == RANGE_RECORD_SIZE &&
                    mxr_image_record_unpack(record, &result->image, NULL) == MXR_OK &&
                    mxr_is_range_record(&result->image);
    result->kind = is_range ? RANGE_RECORD : OTHER_RECORD;
    return MXR_OK;
}

static mxr_status probe_keys(const mxr_recordio_reader *reader, const mxr_record_index *index,
                             faces *found, mxr_error *error) {
    probe result;
    MXR_TRY(probe_key(reader, index, 0, &result, error));
    if (result.kind == RANGE_RECORD) read_root(&result.image, found);
    int64_t stated = found->images_end;
    if (!stated) return MXR_OK;

    for (int64_t key = stated - slack(stated); key <= stated + slack(stated); key++) {
        MXR_TRY(probe_key(reader, index, key, &result, error));
        if (result.kind == OTHER_RECORD) continue;
        uint64_t offset;
        if (has_key(index, key, &offset) || has_key(index, key - 1, &offset))
            found->first_identity = (uint64_t)key;
        break;
    }
    return MXR_OK;
}

static mxr_status find_by_key(const mxr_pack *pack, faces *found, mxr_error *error) {
    mxr_recordio_reader *reader;
    MXR_TRY(mxr_recordio_reader_open(pack->path, &pack->config, &reader, error));
    mxr_status status = probe_keys(reader, pack->index, found, error);
    mxr_recordio_reader_destroy(reader);
    return status;
}

/** \meets{PACK-FACES} */
mxr_status mxr_pack_layout_detect(const mxr_pack *pack, mxr_pack_layout *layout, mxr_error *error) {
    bool has_headers;
    MXR_TRY(mxr_pack_has_image_headers(pack, &has_headers, error));
    faces found = {0};
    if (has_headers) MXR_TRY((pack->index ? find_by_key : find_by_id)(pack, &found, error));

    int64_t begin = (int64_t)found.first_identity;
    int64_t end = found.identities_end + slack(found.identities_end);
    if (begin)
        *layout = (mxr_pack_layout){MXR_LAYOUT_INSIGHTFACE, begin, end};
    else
        *layout = (mxr_pack_layout){.kind = has_headers ? MXR_LAYOUT_IMAGE : MXR_LAYOUT_PLAIN};
    return MXR_OK;
}

bool mxr_pack_layout_is_metadata(const mxr_pack_layout *layout, int64_t key) {
    return layout->kind == MXR_LAYOUT_INSIGHTFACE &&
           (key == 0 || (key >= layout->metadata_begin && key < layout->metadata_end));
}

const char *mxr_layout_kind_name(mxr_layout_kind kind) {
    static const char *const names[] = {[MXR_LAYOUT_PLAIN] = "plain",
                                        [MXR_LAYOUT_IMAGE] = "image",
                                        [MXR_LAYOUT_INSIGHTFACE] = "insightface"};
    return (size_t)kind < sizeof names / sizeof *names ? names[kind] : "unknown";
}

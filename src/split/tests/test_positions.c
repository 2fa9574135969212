/**
 * \file
 * \brief Positions: a second reader that restores one goes on exactly as the first does.
 *
 * Each test walks a reader through several epochs. At every step it saves the position, restores
 * that in a twin, and holds what the twin reads next to what the first reader goes on to read.
 */
#include "io/tests/fake_files.h"

#include "core/bookmark.h"

enum {
    NUM_RECORDS = 23,
    STEPS = 90,
    LOOKAHEAD = 30
};

/** Every path is `data`, but for `index`. */
static fake_file data, entries;

static fake_file *named(const char *path) {
    return strcmp(path, "index") == 0 ? &entries : &data;
}

static int stat_either(void *context, const char *path, mxr_file_info *info) {
    (void)context;
    return fake_stat(named(path), path, info);
}

static int open_either(void *context, const char *path, intptr_t *handle) {
    (void)context;
    *handle = named(path) == &entries;
    return 0;
}

static int read_either(void *context, intptr_t handle, uint64_t offset, void *buffer, size_t size,
                       size_t *count) {
    (void)context;
    return fake_read(handle ? &entries : &data, 0, offset, buffer, size, count);
}

static void close_either(void *context, intptr_t handle) {
    (void)context, (void)handle;
}

static const mxr_byte_source source = {
    .stat = stat_either, .open = open_either, .read = read_either, .close = close_either};

/** A record is an image header and one pixel; a line is one letter. The index lists two in three.
 */
static void make_input(mxr_split_type type) {
    fake_destroy(&data);
    fake_destroy(&entries);
    fake_init(&data);
    fake_init(&entries);
    for (int i = 0; i < NUM_RECORDS; i++) {
        char line[MXR_INDEX_LINE_CAPACITY];
        size_t size = mxr_record_index_format_entry(i, data.content.size, line);
        if (i % 3) CHECK_OK(mxr_buffer_append(&entries.content, line, size, NULL));
        uint8_t record[25] = {[8] = (uint8_t)i, [24] = (uint8_t)('A' + i)};
        if (type == MXR_SPLIT_TEXT)
            CHECK_OK(mxr_buffer_append(&data.content, (char[]){(char)('A' + i), '\r', '\n', '\n'},
                                       draw(2, 4), NULL));
        else
            fake_add_records(&data, &(mxr_blob){record, sizeof record}, 1);
    }
}

/** How to open a split. With an index, any number of pieces turns its shuffle on. */
typedef struct recipe {
    mxr_split_type type;
    uint32_t pieces, part_index;
    int64_t seed;
} recipe;

static mxr_input_split *open_split(recipe how) {
    mxr_split_config config = {.uri = "a;b;c",
                               .type = how.type,
                               .part_index = how.part_index,
                               .num_parts = 2,
                               .source = &source};
    mxr_shuffle_config shuffle = {.num_shuffle_parts = how.pieces, .seed = how.seed};
    bool is_indexed = how.type == MXR_SPLIT_INDEXED_RECORDIO;
    if (is_indexed)
        config.index =
            (mxr_split_index_config){.path = "index", .shuffle = how.pieces, .seed = how.seed};
    mxr_input_split *split;
    CHECK_OK(how.pieces && !is_indexed
                 ? mxr_input_split_shuffle_create(&config, &shuffle, &split, NULL)
                 : mxr_input_split_create(&config, &split, NULL));
    return split;
}

/** Gives what one read shows. An end is a step too, and the step after it starts the next epoch. */
static uint64_t step_split(mxr_input_split *split, bool *has_ended) {
    if (*has_ended) mxr_input_split_before_first(split);
    mxr_blob record;
    mxr_status status = mxr_input_split_next_record(split, &record, NULL);
    if ((*has_ended = status == MXR_END)) return 0;
    CHECK_OK(status);
    mxr_record_location where = mxr_input_split_location(split);
    return where.offset << 16 | (uint64_t)where.path[0] << 8 |
           ((const uint8_t *)record.data)[record.size - 1];
}

static void a_split_resumes_anywhere(recipe how) {
    mxr_input_split *split = open_split(how), *used = open_split(how);
    /* This makes an indexed split shuffle twice more, which its twins never do by themselves. */
    CHECK_OK(mxr_input_split_reset_partition(split, how.part_index, 2, NULL));
    mxr_position positions[STEPS];
    uint64_t seen[STEPS];
    bool had_ended[STEPS], has_ended = false;
    for (int i = 0; i < STEPS; i++) {
        mxr_input_split_save_position(split, &positions[i]);
        had_ended[i] = has_ended;
        seen[i] = step_split(split, &has_ended);
    }
    for (int i = 0; i < 2 * STEPS; i++) {
        mxr_input_split *twin = i % 2 ? used : open_split(how);
        uint64_t reads = data.num_reads;
        CHECK_OK(mxr_input_split_restore_position(twin, &positions[i / 2], NULL));
        CHECK(data.num_reads == reads);
        has_ended = had_ended[i / 2];
        for (int at = i / 2; at < STEPS && at < i / 2 + LOOKAHEAD; at++)
            CHECK(step_split(twin, &has_ended) == seen[at]);
        if (twin != used) mxr_input_split_destroy(twin);
    }
    mxr_input_split_destroy(split);
    mxr_input_split_destroy(used);
}

static void check_refusal(recipe how, const mxr_position *position, mxr_status expected) {
    mxr_input_split *split = open_split(how);
    mxr_position before, after;
    mxr_input_split_save_position(split, &before);
    CHECK_STATUS(mxr_input_split_restore_position(split, position, NULL), expected);
    mxr_input_split_save_position(split, &after);
    CHECK(memcmp(&before, &after, sizeof after) == 0);
    mxr_input_split_destroy(split);
}

static void a_position_fits_only_its_own_reader(mxr_split_type type) {
    const recipe how = {type, 4, 0, 7};
    mxr_input_split *split = open_split(how);
    mxr_position position;
    step_split(split, &(bool){false});
    mxr_input_split_save_position(split, &position);
    mxr_input_split_destroy(split);

    check_refusal((recipe){type, 4, 1, 7}, &position, MXR_INVALID_ARGUMENT);
    check_refusal((recipe){type, 4, 1, 6}, &position, MXR_INVALID_ARGUMENT);
    check_refusal((recipe){type, 4, 0, 8}, &position, MXR_INVALID_ARGUMENT);
    check_refusal((recipe){type, 0, 0, 7}, &position, MXR_INVALID_ARGUMENT);
    check_refusal(how, &(mxr_position){{0}}, MXR_CORRUPT);
    for (size_t i = 0; i < MXR_POSITION_SIZE; i += 5) {
        mxr_position damaged = position;
        damaged.bytes[i] ^= 0x10;
        check_refusal(how, &damaged, MXR_CORRUPT);
    }
    CHECK_OK(mxr_buffer_append(&data.content, "more", 4, NULL));
    check_refusal(how, &position, MXR_INVALID_ARGUMENT);
}

/** Numbers that no split saved, under a right digest, must not lead it outside its memory. */
static void a_forged_position_does_no_harm(recipe how) {
    mxr_input_split *split = open_split(how);
    for (int trial = 0; trial < 300; trial++) {
        mxr_position position;
        mxr_input_split_save_position(split, &position);
        uint64_t number = trial % 3 ? draw(0, 3000) : UINT64_MAX;
        mxr_store_u64(position.bytes + (size_t)8 * draw(2, 5), number);
        mxr_store_u64(position.bytes + MXR_POSITION_SIZE - 8, mxr_position_digest(&position));
        CHECK_OK(mxr_input_split_restore_position(split, &position, NULL));
        mxr_blob record;
        mxr_status status = mxr_input_split_next_record(split, &record, NULL);
        CHECK(status == MXR_OK || status == MXR_END || status == MXR_CORRUPT);
    }
    mxr_input_split_destroy(split);
}

/** A loader of one of three sources, and what it borrows. */
typedef struct rig {
    mxr_batch_loader *loader;
    mxr_input_split *split;
    int64_t pass;     /**< Of the caller's source, whose rows differ from pass to pass. */
    int64_t num_rows; /**< Of that source. */
    bool has_ended;
} rig;

enum {
    ARRAYS,
    IMAGES,
    CALLBACK
};

static mxr_status next_row(void *context, mxr_row *row, mxr_error *error) {
    (void)error;
    const rig *on = context;
    if (on->num_rows < 0) return MXR_IO;
    if (row->index == on->num_rows) return MXR_END;
    *(uint8_t *)row->data = (uint8_t)(10 * on->pass + row->index);
    return MXR_OK;
}

static mxr_status next_pass(void *context, mxr_error *error) {
    (void)error;
    ((rig *)context)->pass++;
    return MXR_OK;
}

static void open_rig(rig *on, int kind, mxr_batch_tail tail) {
    *on = (rig){.num_rows = 7};
    const mxr_batch_config config = {.batch_size = 3, .tail = tail};
    const mxr_row_format format = {.data_type = MXR_UINT8};
    const mxr_array_source arrays = {.data = {"abcdefg", &(mxr_shape)MXR_SHAPE_INIT(7), MXR_UINT8}};
    const mxr_row_source rows = {
        .format = format, .next = next_row, .rewind = next_pass, .context = on};
    if (kind == IMAGES) on->split = open_split((recipe){MXR_SPLIT_INDEXED_RECORDIO, 1, 1, 0});
    const mxr_image_source images = {
        .format = format, .split = on->split, .payload_type = MXR_UINT8};
    CHECK_OK(
        kind == ARRAYS   ? mxr_batch_loader_create_from_arrays(&config, &arrays, &on->loader, NULL)
        : kind == IMAGES ? mxr_batch_loader_create_from_images(&config, &images, &on->loader, NULL)
                         : mxr_batch_loader_create(&config, &rows, &on->loader, NULL));
}

static void close_rig(rig *on) {
    mxr_batch_loader_destroy(on->loader);
    mxr_input_split_destroy(on->split);
}

/** Gives a digest of the next batch, which is read into the caller's memory if `into` is set. */
static uint64_t step_loader(rig *on, bool into) {
    if (on->has_ended) {
        on->has_ended = false;
        CHECK_OK(mxr_batch_loader_before_first(on->loader, NULL));
        return 1;
    }
    uint8_t pixels[3];
    float labels[3] = {9, 9, 9};
    int64_t index[3];
    mxr_data_batch own = {.data.data = pixels, .label.data = labels, .index = index};
    const mxr_data_batch *batch = &own;
    mxr_status status =
        into ? mxr_batch_loader_next_into(on->loader, pixels, labels, index, &own.pad_num, NULL)
             : mxr_batch_loader_next(on->loader, &batch, NULL);
    if ((on->has_ended = status == MXR_END)) return 0;
    CHECK_OK(status);
    CHECK(into || batch == mxr_batch_loader_batch(on->loader));
    uint64_t digest = batch->pad_num;
    for (int i = 0; i < 3; i++) {
        CHECK(((const float *)batch->label.data)[i] == 0);
        digest = mxr_digest_word(digest, ((const uint8_t *)batch->data.data)[i]);
        digest = mxr_digest_word(digest, (uint64_t)batch->index[i]);
    }
    return digest;
}

static void a_loader_resumes_anywhere(int kind, mxr_batch_tail tail) {
    rig first, twin;
    open_rig(&first, kind, tail);
    mxr_position positions[LOOKAHEAD];
    uint64_t seen[LOOKAHEAD];
    bool had_ended[LOOKAHEAD];
    for (int i = 0; i < LOOKAHEAD; i++) {
        CHECK_OK(mxr_batch_loader_save_position(first.loader, &positions[i], NULL));
        had_ended[i] = first.has_ended;
        seen[i] = step_loader(&first, false);
    }
    for (int i = 0; i < LOOKAHEAD; i++) {
        open_rig(&twin, kind, tail);
        CHECK_OK(mxr_batch_loader_restore_position(twin.loader, &positions[i], NULL));
        twin.has_ended = had_ended[i];
        for (int at = i; at < LOOKAHEAD; at++)
            CHECK(step_loader(&twin, true) == seen[at]);
        close_rig(&twin);
    }
    CHECK_STATUS(mxr_batch_loader_restore_position(first.loader, &positions[1], NULL),
                 kind == CALLBACK ? MXR_INVALID_ARGUMENT : MXR_OK);
    open_rig(&twin, kind, tail == MXR_TAIL_PAD ? MXR_TAIL_ROUND : MXR_TAIL_PAD);
    CHECK_STATUS(mxr_batch_loader_restore_position(twin.loader, &positions[1], NULL),
                 MXR_INVALID_ARGUMENT);
    close_rig(&twin);
    close_rig(&first);
}

static void the_callers_source_may_fall_short(int64_t num_rows, mxr_status expected) {
    rig first, twin;
    mxr_position early, late;
    const mxr_data_batch *batch;
    open_rig(&first, CALLBACK, MXR_TAIL_PAD);
    CHECK_OK(mxr_batch_loader_save_position(first.loader, &early, NULL));
    step_loader(&first, false);
    CHECK_OK(mxr_batch_loader_save_position(first.loader, &late, NULL));
    CHECK_STATUS(mxr_batch_loader_restore_position(first.loader, &early, NULL),
                 MXR_INVALID_ARGUMENT);

    open_rig(&twin, CALLBACK, MXR_TAIL_PAD);
    twin.num_rows = num_rows;
    CHECK_STATUS(mxr_batch_loader_restore_position(twin.loader, &late, NULL), expected);
    CHECK_STATUS(mxr_batch_loader_next(twin.loader, &batch, NULL), expected);
    CHECK_STATUS(mxr_batch_loader_save_position(twin.loader, &early, NULL), MXR_INVALID_ARGUMENT);
    CHECK_STATUS(mxr_batch_loader_restore_position(twin.loader, &late, NULL), MXR_INVALID_ARGUMENT);
    close_rig(&twin);
    close_rig(&first);
}

int main(void) {
    static const uint32_t pieces[] = {0, 1, 5, 400};
    for (mxr_split_type type = MXR_SPLIT_TEXT; type <= MXR_SPLIT_INDEXED_RECORDIO; type++) {
        make_input(type);
        for (uint32_t i = 0; i < 8; i++)
            a_split_resumes_anywhere((recipe){type, pieces[i / 2], i % 2, 3});
        a_forged_position_does_no_harm((recipe){type, 5, 1, 0});
        a_position_fits_only_its_own_reader(type);
    }
    make_input(MXR_SPLIT_RECORDIO);
    for (int kind = ARRAYS; kind <= CALLBACK; kind++)
        for (mxr_batch_tail tail = MXR_TAIL_PAD; tail <= MXR_TAIL_DISCARD; tail++)
            a_loader_resumes_anywhere(kind, tail);
    the_callers_source_may_fall_short(2, MXR_TRUNCATED);
    the_callers_source_may_fall_short(-1, MXR_IO);
    fake_destroy(&data);
    fake_destroy(&entries);
}

/**
 * \file
 * \brief The laws of a repair, on packs with seeded random damage; and its failures.
 *
 * 1. No record is invented: each one in the copy was written.
 * 2. No key is misplaced: an old key leads to its old record, or to none.
 * 3. Nothing is lost needlessly. A record is saved if the damage spared it and the next header. It
 *    keeps its key if it lies before the damage, or if enough are left to show that ids are keys.
 *
 * The damage that no reader can see, which the manual lists, is not drawn; is_unseen() says what
 * that is. Records of one pack differ in size unless they have ids, for the same reason.
 */
#include "io/tests/faults.h"

#include "core/bytes.h"

enum {
    TRIALS = 3000,
    RECORDS = 12,
    MAX_SIZE = 256,
    APPENDED_IDS = 1000
};

/** A pack as it was written. */
typedef struct original {
    uint8_t data[RECORDS][MAX_SIZE]; /**< The records. */
    size_t sizes[RECORDS];           /**< Their sizes. */
    uint64_t offsets[RECORDS + 1];   /**< Their offsets, and the end of the file. */
    mxr_buffer file;                 /**< The `.rec`. */
    mxr_buffer text;                 /**< The `.idx`, in which record i has the key i. */
} original;

/** What the records of a pack are like. */
typedef enum style {
    PLAIN,
    IMAGES,
    IMAGES_OF_ONE_SIZE,
    IMAGES_WITH_OTHER_IDS,
    IMAGES_WITH_IDS_FROM_1,
    NUM_STYLES
} style;

/** The bytes from `from` up to `to` are replaced. */
typedef struct damage {
    enum damage_kind {
        REMOVED,
        INSERTED,
        ZEROED,
        CUT,
        CUT_AND_APPENDED,
        NUM_KINDS
    } kind;      /**< With what. */
    size_t from; /**< The first byte that is not as it was. */
    size_t to;   /**< The first that is again. */
} damage;

/** A repaired pack. */
typedef struct repaired {
    mxr_buffer file;               /**< The `.rec`. */
    size_t count;                  /**< The entries of its index. */
    int64_t keys[2 * RECORDS];     /**< Their keys. */
    uint64_t offsets[2 * RECORDS]; /**< Their offsets. */
} repaired;

static mxr_mt19937 chance;

static size_t below(size_t bound) {
    return mxr_mt19937_next(&chance) % bound;
}

static int append(void *file, const void *bytes, size_t size, size_t *count) {
    CHECK_OK(mxr_buffer_append(file, bytes, *count = size, NULL));
    return 0;
}

static mxr_recordio_writer *writer_into(mxr_buffer *file) {
    mxr_recordio_writer *writer;
    CHECK_OK(mxr_recordio_writer_create(&(mxr_byte_sink){.context = file, .write = append}, "copy",
                                        NULL, &writer, NULL));
    return writer;
}

/** \brief Fills record `i`. One in eight holds the magic, and so is stored in two fragments. */
static void draw_record(original *pack, size_t i, style kind, uint64_t first_id) {
    uint8_t *data = pack->data[i];
    for (size_t at = 0; at < pack->sizes[i]; at++)
        data[at] = (uint8_t)(1 + below(255));
    if (kind != IMAGES_OF_ONE_SIZE && below(8) == 0) memcpy(data + 40, MAGIC, sizeof MAGIC - 1);
    if (kind == PLAIN) return;
    mxr_image_header header = {.id = first_id + (kind == IMAGES_WITH_OTHER_IDS ? RECORDS - i : i)};
    header.id += kind == IMAGES_WITH_IDS_FROM_1;
    CHECK_OK(mxr_image_record_pack(&header, (mxr_blob){"\xff\xd8\xff", 3}, data, MAX_SIZE, NULL));
}

/** \brief Writes a pack. Sizes are 8 apart, so that no two records are stored in the same size. */
static void draw_pack(original *pack, style kind, size_t least_size, uint64_t first_id) {
    uint32_t ranks[RECORDS];
    for (uint32_t i = 0; i < RECORDS; i++)
        ranks[i] = i;
    CHECK_OK(mxr_mt19937_shuffle(&chance, MXR_STDLIB_LIBCXX, ranks, RECORDS, NULL));
    *pack = (original){0};
    mxr_recordio_writer *writer = writer_into(&pack->file);
    for (size_t i = 0; i < RECORDS; i++) {
        pack->sizes[i] =
            least_size + (kind == IMAGES_OF_ONE_SIZE ? 0 : 8 * (size_t)ranks[i] - below(4));
        draw_record(pack, i, kind, first_id);
        char line[MXR_INDEX_LINE_CAPACITY];
        size_t length = mxr_record_index_format_entry((int64_t)i, pack->offsets[i], line);
        CHECK_OK(mxr_buffer_append(&pack->text, line, length, NULL));
        CHECK_OK(mxr_recordio_writer_write(writer, pack->data[i], pack->sizes[i], NULL));
        pack->offsets[i + 1] = mxr_recordio_writer_tell(writer);
    }
    CHECK_OK(mxr_recordio_writer_close(writer, NULL));
}

static void destroy_pack(original *pack) {
    mxr_buffer_destroy(&pack->file);
    mxr_buffer_destroy(&pack->text);
}

static bool starts_record(const original *pack, size_t offset) {
    for (size_t i = 0; i <= RECORDS; i++)
        if (pack->offsets[i] == offset) return true;
    return false;
}

/** \brief Finds the first header of a fragment from `offset` on, or else the end of the file. */
static size_t next_header(const original *pack, size_t offset) {
    size_t at = (offset + 3) / 4 * 4;
    while (at < pack->file.size && memcmp(pack->file.data + at, MAGIC, 4) != 0)
        at += 4;
    return at < pack->file.size ? at : pack->file.size;
}

/** \brief Tells whether damage leaves the framing as a writer could have made it. */
static bool is_unseen(const original *pack, style kind, damage harm) {
    size_t before = next_header(pack, harm.from), after = next_header(pack, harm.to);
    bool is_between_records = starts_record(pack, harm.from);
    switch (harm.kind) {
    case REMOVED:
        /* The start of one record and the end of another make up the length of the first. */
        if (!is_between_records) return before - harm.from == after - harm.to;
        /* With the first record gone, ids from 1 may as well have had keys from 0. */
        return harm.from == 0 && kind == IMAGES_OF_ONE_SIZE;
    case ZEROED: return harm.to < before + 8; /* Only data, and perhaps a part of a header. */
    case CUT_AND_APPENDED: return is_between_records || harm.from < pack->offsets[1];
    default: return false;
    }
}

/** \brief Draws a place, which half of the time is the start of a record. */
static size_t draw_place(const original *pack) {
    return below(2) ? below(pack->file.size) : (size_t)pack->offsets[below(RECORDS)];
}

static damage draw_damage(const original *pack, style kind) {
    for (;;) {
        damage harm = {(enum damage_kind)below(NUM_KINDS), draw_place(pack), pack->file.size};
        if (harm.kind == INSERTED) harm.to = harm.from;
        if (harm.kind == REMOVED) harm.to = below(3) ? draw_place(pack) : harm.from + 1 + below(8);
        if (harm.kind == ZEROED)
            harm = (damage){ZEROED, harm.from / 4 * 4, draw_place(pack) / 4 * 4};
        bool is_possible =
            harm.kind == INSERTED || (harm.from < harm.to && harm.to <= pack->file.size);
        if (is_possible && !is_unseen(pack, kind, harm)) return harm;
    }
}

static void inflict(mxr_buffer *file, const original *pack, damage harm, const original *other) {
    CHECK_OK(mxr_buffer_reserve(file, 1, NULL));
    CHECK_OK(mxr_buffer_append(file, pack->file.data, harm.from, NULL));
    size_t filler = harm.kind == INSERTED ? 1 + below(60) : 0;
    for (size_t i = harm.kind == ZEROED ? harm.to - harm.from : filler; i > 0; i--)
        CHECK_OK(mxr_buffer_append(file, &(uint8_t){filler ? (uint8_t)below(256) : 0}, 1, NULL));
    CHECK_OK(mxr_buffer_append(file, pack->file.data + harm.to, pack->file.size - harm.to, NULL));
    if (harm.kind == CUT_AND_APPENDED)
        CHECK_OK(mxr_buffer_append(file, other->file.data, other->file.size, NULL));
}

static mxr_status add_entry(void *context, int64_t key, uint64_t offset, mxr_error *error) {
    (void)error;
    repaired *copy = context;
    CHECK(copy->count < 2 * (size_t)RECORDS);
    for (size_t i = 0; i < copy->count; i++)
        CHECK(copy->keys[i] != key);
    copy->keys[copy->count] = key;
    copy->offsets[copy->count++] = offset;
    return MXR_OK;
}

static void repair(repaired *copy, const mxr_buffer *file, const mxr_buffer *text) {
    fake_tree tree = {.nodes = (fake_node[]){buffer_node("a.rec", file), {0}}};
    mxr_byte_source source = tree_source(&tree);
    mxr_record_index *index;
    CHECK_OK(mxr_record_index_parse((mxr_blob){text->data, text->size}, NULL, &index, NULL));
    mxr_pack pack = {.path = "a.rec", .index = index, .config.source = &source};
    mxr_recordio_writer *writer = writer_into(&copy->file);
    mxr_salvage_summary summary;
    CHECK_OK(mxr_pack_salvage(&pack, &(mxr_salvage_config){.context = copy, .entry = add_entry},
                              writer, &summary, NULL));
    CHECK_OK(mxr_recordio_writer_close(writer, NULL));
    CHECK(summary.records == copy->count);
    mxr_record_index_destroy(index);
}

/** \brief Tells which record of a pack this is, or gives #RECORDS. */
static size_t find_record(const original *pack, const uint8_t *data, size_t size) {
    size_t i = 0;
    while (i < RECORDS && (pack->sizes[i] != size || memcmp(pack->data[i], data, size) != 0))
        i++;
    return i;
}

/** \brief Holds a repair to the three laws. */
static void check_laws(const repaired *copy, const original *pack, style kind, damage harm,
                       const original *other) {
    bool is_saved[RECORDS + 1] = {false}, has_key[RECORDS + 1] = {false};
    size_t appended = 0;
    mxr_recordio_reader *reader;
    CHECK_OK(mxr_recordio_reader_open_memory((mxr_blob){copy->file.data, copy->file.size}, NULL,
                                             &reader, NULL));
    for (size_t i = 0, size; i < copy->count; i++) {
        uint8_t data[MAX_SIZE];
        CHECK_OK(mxr_recordio_reader_read_at(reader, copy->offsets[i], data, sizeof data, &size,
                                             NULL, NULL));
        size_t old = find_record(pack, data, size);
        CHECK(old < RECORDS || find_record(other, data, size) < RECORDS);
        CHECK(copy->keys[i] >= RECORDS || copy->keys[i] == (int64_t)old);
        is_saved[old] = true;
        has_key[old] = copy->keys[i] < RECORDS;
        appended += old == RECORDS;
    }
    mxr_recordio_reader_destroy(reader);

    CHECK(appended == (harm.kind == CUT_AND_APPENDED ? RECORDS : 0));
    bool ids_are_keys =
        (kind == IMAGES || kind == IMAGES_OF_ONE_SIZE) && !appended && copy->count > 3;
    for (size_t i = 0; i < RECORDS; i++) {
        bool is_before = pack->offsets[i + 1] + 8 <= harm.from;
        if (!is_before && pack->offsets[i] < harm.to) continue;
        CHECK(is_saved[i]);
        CHECK(has_key[i] || !(is_before || ids_are_keys || harm.kind == ZEROED));
    }
}

static void run_trial(uint32_t seed) {
    static original pack, other;
    mxr_mt19937_seed(&chance, seed);
    style kind = (style)(seed % NUM_STYLES);
    draw_pack(&pack, kind, 120, 0);
    draw_pack(&other, kind, kind == IMAGES_OF_ONE_SIZE ? 48 : 148, below(2) ? APPENDED_IDS : 0);
    damage harm = draw_damage(&pack, kind);
    mxr_buffer file = {0};
    repaired copy = {0};
    inflict(&file, &pack, harm, &other);
    repair(&copy, &file, &pack.text);
    check_laws(&copy, &pack, kind, harm, &other);
    mxr_buffer_destroy(&file);
    mxr_buffer_destroy(&copy.file);
    destroy_pack(&pack);
    destroy_pack(&other);
}

static mxr_status log_finding(void *run, const mxr_pack_finding *finding, mxr_error *error) {
    note_number(&((rig *)run)->log, finding->cause);
    return consult_fuse(run, error);
}

static mxr_status log_entry(void *run, int64_t key, uint64_t offset, mxr_error *error) {
    note_number(&((rig *)run)->log, (uint64_t)key);
    note_number(&((rig *)run)->log, offset);
    return consult_fuse(run, error);
}

/** \brief Checks the format of `a.rec` and repairs it, with the index `a.idx`. */
static mxr_status salvage_a(rig *run, const void *ids) {
    mxr_pack pack = {.path = "a.rec",
                     .config = {.source = &run->source, .allocator = &run->allocator}};
    MXR_TRY(mxr_pack_check_format(&pack, &run->error));
    mxr_record_index *index;
    CHECK_OK(mxr_record_index_parse(tree_find(&run->tree, "a.idx")->content, NULL, &index, NULL));
    pack.index = index;
    mxr_salvage_config config = {.ids = *(const mxr_salvage_ids *)ids,
                                 .keep_doubtful = true,
                                 .context = run,
                                 .finding = log_finding,
                                 .entry = log_entry};
    mxr_buffer file = {0};
    mxr_recordio_writer *writer = writer_into(&file);
    mxr_salvage_summary summary;
    mxr_status status = mxr_pack_salvage(&pack, &config, writer, &summary, &run->error);
    mxr_recordio_writer_discard(writer);
    mxr_buffer_destroy(&file);
    mxr_record_index_destroy(index);
    return status;
}

/** A failed read must never pass for damage. Short reads make the scan read again and again. */
static void every_failure_is_reported(void) {
    static original pack;
    draw_pack(&pack, IMAGES_WITH_OTHER_IDS, 120, 0);
    pack.file.data[0] = pack.file.data[pack.offsets[3]] = 0;
    pack.file.size = (size_t)pack.offsets[7];
    CHECK_OK(mxr_buffer_append(&pack.file, "junk", 4, NULL));
    fake_node nodes[] = {buffer_node("a.rec", &pack.file), buffer_node("a.idx", &pack.text), {0}};
    for (size_t longest_read = 0; longest_read <= 40; longest_read += 40)
        fail_every_call((fake_tree){.nodes = nodes, .longest_read = longest_read}, salvage_a,
                        &(mxr_salvage_ids){longest_read ? MXR_IDS_ALWAYS : MXR_IDS_IF_THEY_FIT},
                        MXR_OK);
    destroy_pack(&pack);
}

int main(void) {
    for (uint32_t seed = 0; seed < TRIALS; seed++)
        run_trial(seed);
    every_failure_is_reported();
    return EXIT_SUCCESS;
}

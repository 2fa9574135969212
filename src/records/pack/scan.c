/**
 * \file
 * \brief One pass over a file and its index, whatever state they are in.
 *
 * The scan cuts the file into *stretches*, each a whole record or a lost range, with no gap and no
 * overlap. After damage it goes on at the next head: an aligned magic whose flag starts a record.
 * The writer lets no data look like that, so what the scan finds there was written as a record.
 *
 * The entries of the index are taken in order of offset beside it, as in a merge. Each is judged
 * when the stretch that it points into is known, so checking an index costs no read of its own:
 *
 *     stretches    [0, 12) whole    [12, 40) lost                 [40, 52) whole
 *     entries      0 fine           12 names the loss, 24 lost    44 bad; and 40 is unindexed
 */
#include "records/pack/length.h"
#include "records/pack/pack.h"

#include <stdlib.h>

/** An entry of the index, for sorting. */
typedef struct entry {
    uint64_t offset; /**< Where it points. */
    size_t position; /**< Its place in the index. */
} entry;

/** A scan under way. */
typedef struct scan {
    const mxr_pack *pack;            /**< What is scanned. */
    const mxr_pack_visitor *visitor; /**< Who is told. */
    mxr_window window;               /**< The file. */
    entry *sorted;                   /**< NULL if the index is in order of offset as it is. */
    size_t count;                    /**< The number of entries. */
    size_t next;                     /**< How many of them have been judged. */
} scan;

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/** An index that a writer made is in file order already, and is then walked where it lies. */
static mxr_status sort_entries(scan *state, mxr_error *error) {
    if (!state->pack->index) return MXR_OK;
    const uint64_t *offsets = mxr_record_index_offsets(state->pack->index);
    size_t count = state->count = mxr_record_index_count(state->pack->index), ordered = 1;
    while (ordered < count && offsets[ordered - 1] <= offsets[ordered])
        ordered++;
    if (ordered >= count) return MXR_OK;

    state->sorted = mxr_allocate(state->pack->config.allocator, count, sizeof(entry), error);
    if (!state->sorted) return MXR_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        state->sorted[i] = (entry){offsets[i], i};
    qsort(state->sorted, count, sizeof(entry), compare_entries);
    return MXR_OK;
}

/** \brief Gives the entry of a rank in order of offset. Past the last, one that no file reaches. */
static mxr_pack_place entry_at(const scan *state, size_t rank) {
    if (rank >= state->count) return (mxr_pack_place){.offset = UINT64_MAX};
    size_t position = state->sorted ? state->sorted[rank].position : rank;
    uint64_t offset = mxr_record_index_offsets(state->pack->index)[position];
    return (mxr_pack_place){offset, offset, true,
                            mxr_record_index_keys(state->pack->index)[position]};
}

/** Of several entries with one key a lookup finds the last, and no reader can reach the others. */
static bool is_hidden(const scan *state, const mxr_pack_place *place) {
    uint64_t found;
    return mxr_record_index_find(state->pack->index, place->key, &found, NULL) != MXR_OK ||
           found != place->offset;
}

/**
 * \brief Judges the entries that point before `end`, of which only those at `start` are right.
 *
 * One that points elsewhere has the cause `astray`, which `why` puts in words.
 *
 * \meets{PACK-INDEX}
 */
static mxr_status judge_entries(scan *state, uint64_t start, uint64_t end, mxr_pack_cause astray,
                                const char *why, mxr_error *error) {
    uint64_t previous = UINT64_MAX;
    for (mxr_pack_place place; (place = entry_at(state, state->next)).offset < end; state->next++) {
        if (place.offset == previous)
            MXR_TRY(mxr_pack_report(state->visitor, MXR_CAUSE_REPEATED_OFFSET, &place,
                                    "another entry of the index has this offset", error));
        else if (place.offset != start)
            MXR_TRY(mxr_pack_report(state->visitor, astray, &place, why, error));
        else if (is_hidden(state, &place))
            MXR_TRY(mxr_pack_report(state->visitor, MXR_CAUSE_REPEATED_KEY, &place,
                                    "a later entry of the index has this key", error));
        previous = place.offset;
    }
    return MXR_OK;
}

static uint64_t indexed_end(const scan *state, const mxr_record_extent *record) {
    size_t rank = state->next;
    while (entry_at(state, rank).offset == record->start)
        rank++;
    return rank > state->next ? entry_at(state, rank).offset : 0;
}

static mxr_status pass_record(scan *state, const mxr_record_extent *record, bool has_stray_magic,
                              mxr_pack_place *place, mxr_error *error) {
    const mxr_pack_visitor *visitor = state->visitor;
    mxr_recordio_join join = state->pack->config.join;
    place->end = record->end;
    if (has_stray_magic && join == MXR_JOIN_DMLC)
        MXR_TRY(mxr_pack_report(visitor, MXR_CAUSE_STRAY_MAGIC, place,
                                "the writer left the magic in the data, so a split may fail",
                                error));
    if (state->pack->index && !place->has_key)
        MXR_TRY(mxr_pack_report(visitor, MXR_CAUSE_UNINDEXED, place,
                                "the index has no entry for this record", error));
    if (visitor->record) {
        mxr_blob data;
        MXR_TRY(mxr_record_view(&state->window, join, record, &data, error));
        MXR_TRY(visitor->record(visitor->context, place, data, error));
    }
    return judge_entries(state, place->offset, place->end, MXR_CAUSE_BAD_ENTRY,
                         "the index points into the middle of a record", error);
}

/** A file that was merely cut has nothing after the cut. A later head shows a damaged length. */
static mxr_status pass_loss(scan *state, mxr_pack_cause cause, const char *why,
                            mxr_pack_place *place, mxr_error *error) {
    uint64_t size = state->window.file.size;
    MXR_TRY(mxr_find_head(&state->window, place->offset + 1, size, &place->end, error));
    if (cause == MXR_CAUSE_TRUNCATED && place->end < size) {
        cause = MXR_CAUSE_BAD_LENGTH;
        why = "its length reaches past the end of the file";
    }
    MXR_TRY(mxr_pack_report(state->visitor, cause, place, why, error));
    return judge_entries(state, place->offset, place->end, MXR_CAUSE_LOST_ENTRY,
                         "the index points into bytes that are lost", error);
}

/** \brief Passes a record that the decoder refused, unless the fault was not the record's. */
static mxr_status pass_refusal(scan *state, const mxr_error *refusal, mxr_pack_place *place,
                               mxr_error *error) {
    if (!mxr_is_damage(refusal->status))
        return mxr_fail(error, refusal->status, "%s", refusal->message);
    bool is_truncated = refusal->status == MXR_TRUNCATED;
    /* A file that shrinks under the scan has the same status; its last byte tells them apart. */
    uint8_t last;
    if (is_truncated)
        MXR_TRY(mxr_window_copy(&state->window, state->window.file.size - 1, 1, &last, error));
    /* The decoder's message is "file: place: cause", and a finding has a place of its own. */
    return pass_loss(state, is_truncated ? MXR_CAUSE_TRUNCATED : MXR_CAUSE_CORRUPT,
                     strrchr(refusal->message, ':') + 2, place, error);
}

/**
 * \brief Passes the stretch that starts at `place->offset`, and sets `place->end`.
 * \meets{PACK-SCAN}
 */
static mxr_status pass_stretch(scan *state, mxr_pack_place *place, mxr_error *error) {
    mxr_record_extent record;
    mxr_error refusal;
    if (mxr_record_locate(&state->window, state->pack->config.join, place->offset, &record,
                          &refusal) != MXR_OK)
        return pass_refusal(state, &refusal, place, error);

    mxr_length_verdict verdict;
    MXR_TRY(
        mxr_judge_length(&state->window, &record, indexed_end(state, &record), &verdict, error));
    if (verdict == MXR_LENGTH_IN_HOLE)
        return pass_loss(state, MXR_CAUSE_CORRUPT, "a run of zeros covers its end", place, error);
    if (verdict == MXR_LENGTH_DAMAGED)
        return pass_loss(state, MXR_CAUSE_BAD_LENGTH, "its length does not match its data", place,
                         error);
    return pass_record(state, &record, verdict == MXR_LENGTH_STRAY_MAGIC, place, error);
}

static mxr_status run(scan *state, mxr_error *error) {
    const mxr_recordio_config *config = &state->pack->config;
    MXR_TRY(mxr_check_join(config->join, error));
    MXR_TRY(mxr_window_open(&state->window, state->pack->path, config->source, config->allocator,
                            error));
    MXR_TRY(sort_entries(state, error));
    for (uint64_t offset = 0; offset < state->window.file.size;) {
        mxr_pack_place place = entry_at(state, state->next);
        if (place.offset != offset) place = (mxr_pack_place){.offset = offset};
        MXR_TRY(pass_stretch(state, &place, error));
        offset = place.end;
    }
    return judge_entries(state, UINT64_MAX, UINT64_MAX, MXR_CAUSE_BAD_ENTRY,
                         "the index points past the end of the file", error);
}

mxr_status mxr_pack_scan(const mxr_pack *pack, const mxr_pack_visitor *visitor, mxr_error *error) {
    scan state = {.pack = pack, .visitor = visitor};
    mxr_status status = run(&state, error);
    mxr_release(pack->config.allocator, state.sorted);
    mxr_window_destroy(&state.window);
    return status;
}

const char *mxr_pack_cause_name(mxr_pack_cause cause) {
    static const char *const names[] = {
        [MXR_CAUSE_CORRUPT] = "corrupt",           [MXR_CAUSE_TRUNCATED] = "truncated",
        [MXR_CAUSE_BAD_LENGTH] = "bad_length",     [MXR_CAUSE_STRAY_MAGIC] = "stray_magic",
        [MXR_CAUSE_UNINDEXED] = "unindexed",       [MXR_CAUSE_REPEATED_OFFSET] = "repeated_offset",
        [MXR_CAUSE_LOST_ENTRY] = "lost_entry",     [MXR_CAUSE_BAD_ENTRY] = "bad_entry",
        [MXR_CAUSE_REPEATED_KEY] = "repeated_key", [MXR_CAUSE_NO_HEADER] = "no_header",
        [MXR_CAUSE_NO_IMAGE] = "no_image",         [MXR_CAUSE_LARGE_LABEL] = "large_label",
    };
    return (size_t)cause < sizeof names / sizeof *names ? names[cause] : "unknown";
}

bool mxr_pack_cause_loses_bytes(mxr_pack_cause cause) {
    return cause <= MXR_CAUSE_BAD_LENGTH;
}

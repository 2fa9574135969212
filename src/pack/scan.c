/**
 * \file
 * \brief One pass over a file and its index, whatever state they are in.
 *
 * The scan cuts the file into *stretches*, each a whole record or a lost range, with no gap and no
 * overlap. Whether a record's lengths can be believed is judged in length.c, where to go on after
 * damage in resume.c, and the index in entries.c.
 *
 * A record beside damage is suspect even if it reads well. A length that was shortened by whole
 * words leaves the same bytes as a record followed by rubbish, and a last fragment whose flag now
 * starts a record the same as a record after an unfinished one. Dropping all such records would
 * lose whole ones, and keeping them in silence would pass off pieces. So where no witness settles
 * the matter, the record is delivered and named as *in doubt*.
 */
#include "pack/length.h"
#include "pack/resume.h"

/** A scan under way. */
typedef struct scan {
    const mxr_pack *pack;            /**< What is scanned. */
    const mxr_pack_visitor *visitor; /**< Who is told. */
    mxr_trail trail;                 /**< The file and the index. */
    mxr_pack_place place;            /**< The stretch at hand; its end is set as it is passed. */
    bool follows_unfinished;         /**< Whether the one before lacked only a last fragment. */
    bool follows_key;                /**< Whether that one had a key. */
} scan;

static void move_on(scan *state) {
    const mxr_entries *entries = &state->trail.entries;
    uint64_t offset = state->place.end;
    state->follows_key = state->place.has_key;
    state->place = mxr_entry_target(entries, entries->next) == offset
                       ? mxr_entry_at(entries, entries->next)
                       : (mxr_pack_place){0};
    state->place.offset = offset;
}

/** \brief Delivers a record. `doubt` says why it may be a piece, or is NULL. */
static mxr_status pass_record(scan *state, const mxr_record_extent *record, bool has_stray_magic,
                              const char *doubt, mxr_error *error) {
    const mxr_pack_visitor *visitor = state->visitor;
    mxr_recordio_join join = state->pack->config.join;
    mxr_entries *entries = &state->trail.entries;
    mxr_pack_place *place = &state->place;
    place->end = record->end;
    if (has_stray_magic && join == MXR_JOIN_DMLC)
        MXR_TRY(mxr_pack_report(visitor, MXR_CAUSE_STRAY_MAGIC, place,
                                "the writer left the magic in the data, so a split may fail",
                                error));
    if (doubt) MXR_TRY(mxr_pack_report(visitor, MXR_CAUSE_IN_DOUBT, place, doubt, error));
    if (state->pack->index && !place->has_key)
        MXR_TRY(mxr_pack_report(visitor, MXR_CAUSE_UNINDEXED, place,
                                "the index has no entry for this record", error));
    if (visitor->record) {
        mxr_blob data;
        MXR_TRY(mxr_record_view(&state->trail.window, join, record, &data, error));
        MXR_TRY(visitor->record(visitor->context, place, data, error));
    }
    MXR_TRY(mxr_judge_entries(entries, visitor, place->offset, mxr_entry_rank(entries, place->end),
                              MXR_CAUSE_BAD_ENTRY, "the index points into the middle of a record",
                              error));
    state->follows_unfinished = false;
    move_on(state);
    return MXR_OK;
}

static mxr_status pass_loss_up_to(scan *state, const mxr_resumption *next, mxr_pack_cause cause,
                                  const char *why, mxr_error *error) {
    mxr_entries *entries = &state->trail.entries;
    mxr_pack_place *place = &state->place;
    /* Where bytes were inserted before a record, its key goes with it and not with them. */
    if (next->rank <= entries->next) *place = (mxr_pack_place){.offset = place->offset};
    place->end = next->offset;
    MXR_TRY(mxr_pack_report(state->visitor, cause, place, why, error));
    MXR_TRY(mxr_judge_entries(entries, state->visitor, place->offset, next->rank,
                              MXR_CAUSE_LOST_ENTRY, "no record is known to belong to this entry",
                              error));
    entries->drift = next->drift;
    MXR_TRY(mxr_is_unfinished(&state->trail.window, place->offset, place->end,
                              &state->follows_unfinished, error));
    move_on(state);
    return MXR_OK;
}

/** A file that was merely cut has nothing after the cut. A later head shows a damaged length. */
static mxr_status pass_loss(scan *state, uint64_t claimed_end, mxr_pack_cause cause,
                            const char *why, mxr_error *error) {
    mxr_resumption next;
    MXR_TRY(mxr_find_resumption(&state->trail, state->place.offset, claimed_end, &next, error));
    if (cause == MXR_CAUSE_TRUNCATED && next.offset < state->trail.window.file.size) {
        cause = MXR_CAUSE_BAD_LENGTH;
        why = "its length reaches past the end of the file";
    }
    return pass_loss_up_to(state, &next, cause, why, error);
}

/** \brief Passes a record that the decoder refused, unless the fault was not the record's. */
static mxr_status pass_refusal(scan *state, const mxr_error *refusal, mxr_error *error) {
    if (!mxr_is_damage(refusal->status))
        return mxr_fail(error, refusal->status, "%s", refusal->message);
    bool is_truncated = refusal->status == MXR_TRUNCATED;
    /* A file that shrinks under the scan has the same status; its last byte tells them apart. */
    mxr_window *window = &state->trail.window;
    uint8_t last;
    if (is_truncated) MXR_TRY(mxr_window_copy(window, window->file.size - 1, 1, &last, error));
    /* The decoder's message is "file: place: cause", and a finding has a place of its own. */
    return pass_loss(state, is_truncated ? UINT64_MAX : 0,
                     is_truncated ? MXR_CAUSE_TRUNCATED : MXR_CAUSE_CORRUPT,
                     strrchr(refusal->message, ':') + 2, error);
}

/**
 * \brief Passes a record that no record follows, and the damage after it.
 *
 * An entry at its end vouches for its length, but not that no bytes were put in among its own. For
 * that, the records after the damage must still be where the index has them.
 *
 * \meets{PACK-DOUBT}
 */
static mxr_status pass_open_record(scan *state, const mxr_record_extent *record, bool is_continued,
                                   const char *doubt, mxr_error *error) {
    const mxr_entries *entries = &state->trail.entries;
    mxr_resumption next;
    MXR_TRY(mxr_find_resumption(&state->trail, record->start, record->end, &next, error));
    if (next.offset < record->end)
        return pass_loss_up_to(state, &next, MXR_CAUSE_BAD_LENGTH,
                               "bytes are missing, so that the next record starts inside it",
                               error);
    bool is_in_step =
        next.offset == state->trail.window.file.size ||
        (next.drift == entries->drift && mxr_entry_target(entries, next.rank) == next.offset);
    if (!is_in_step || !mxr_has_entry(entries, record->end))
        doubt = "it reads well, but no record follows it, so it may be cut short or altered";
    MXR_TRY(pass_record(state, record, false, doubt, error));
    return pass_loss_up_to(
        state, &next, MXR_CAUSE_CORRUPT,
        is_continued ? "its flag does not start a record" : "the RecordIO magic is missing", error);
}

/**
 * \brief Passes the stretch at hand.
 * \meets{PACK-SCAN}
 */
static mxr_status pass_stretch(scan *state, mxr_error *error) {
    mxr_window *window = &state->trail.window;
    const mxr_entries *entries = &state->trail.entries;
    const mxr_pack_place *place = &state->place;
    mxr_record_extent record;
    mxr_error refusal;
    if (mxr_record_locate_shifted(window, state->pack->config.join, place->offset, &record,
                                  &refusal) != MXR_OK)
        return pass_refusal(state, &refusal, error);

    uint64_t indexed_end =
        place->has_key ? mxr_entry_target(entries, mxr_entry_rank(entries, record.start + 1)) : 0;
    mxr_length_verdict verdict;
    MXR_TRY(mxr_judge_length(window, &record, indexed_end, &verdict, error));
    if (verdict == MXR_LENGTH_IN_HOLE)
        return pass_loss(state, record.end, MXR_CAUSE_CORRUPT, "a run of zeros covers its end",
                         error);
    if (verdict == MXR_LENGTH_DAMAGED)
        return pass_loss(state, record.end, MXR_CAUSE_BAD_LENGTH,
                         "its length does not match its data", error);

    const char *doubt = NULL;
    if (state->follows_unfinished && !place->has_key) {
        if (state->follows_key)
            return pass_loss(state, record.end, MXR_CAUSE_CORRUPT,
                             "it is the rest of the record before it", error);
        doubt = "it reads well, but may be the rest of the unfinished record before it";
    }
    if (verdict == MXR_LENGTH_OPEN || verdict == MXR_LENGTH_CONTINUED)
        return pass_open_record(state, &record, verdict == MXR_LENGTH_CONTINUED, doubt, error);
    return pass_record(state, &record, verdict == MXR_LENGTH_STRAY_MAGIC, doubt, error);
}

/**
 * A claim is followed before it is rejected, and the scan then goes on from inside it. Thousands of
 * headers that all claim the same later bytes would thus take quadratic time. No accident makes
 * such a file, so it is refused; the grace spares small files, where that time is nothing.
 */
static mxr_status check_progress(const mxr_window *window, mxr_error *error) {
    const uint64_t grace = 1 << 18;
    if (window->examined / MXR_PACK_MAX_PASSES <= window->file.size + grace) return MXR_OK;
    return mxr_fail(error, MXR_OUT_OF_RANGE,
                    "%s: too many record headers claim the same bytes; the scan has gone over the "
                    "file %d times",
                    window->file.path, MXR_PACK_MAX_PASSES);
}

static mxr_status run(scan *state, mxr_error *error) {
    const mxr_recordio_config *config = &state->pack->config;
    mxr_trail *trail = &state->trail;
    MXR_TRY(mxr_check_join(config->join, error));
    MXR_TRY(mxr_window_open(&trail->window, state->pack->path, config->source, config->allocator,
                            error));
    MXR_TRY(mxr_entries_init(&trail->entries, state->pack, error));
    move_on(state);
    while (state->place.offset < trail->window.file.size) {
        MXR_TRY(check_progress(&trail->window, error));
        MXR_TRY(pass_stretch(state, error));
    }
    return mxr_judge_entries(&trail->entries, state->visitor, UINT64_MAX, trail->entries.count,
                             MXR_CAUSE_BAD_ENTRY, "the index points past the end of the file",
                             error);
}

mxr_status mxr_pack_scan(const mxr_pack *pack, const mxr_pack_visitor *visitor, mxr_error *error) {
    scan state = {.pack = pack, .visitor = visitor};
    mxr_status status = run(&state, error);
    mxr_release(pack->config.allocator, state.trail.entries.sorted);
    mxr_window_destroy(&state.trail.window);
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
        [MXR_CAUSE_IN_DOUBT] = "in_doubt",         [MXR_CAUSE_MOVED_ENTRY] = "moved_entry",
        [MXR_CAUSE_NOT_AN_IMAGE] = "not_an_image", [MXR_CAUSE_NO_LABEL] = "no_label",
    };
    return (size_t)cause < sizeof names / sizeof *names ? names[cause] : "unknown";
}

bool mxr_pack_cause_loses_bytes(mxr_pack_cause cause) {
    return cause <= MXR_CAUSE_BAD_LENGTH;
}

/**
 * \file
 * \brief Catching a damaged length in a format with no checksum.
 *
 * A flipped bit in a length gives a record that every reader accepts, and that nobody wrote. What
 * gives it away is the writer's promise that data never holds an aligned magic. A length that is
 * too large covers the headers of later records, and those start with one:
 *
 *     written    M (4) A A A A  M (4) B B B B  M (4) C C C C
 *     damaged    M (16) A A A A  M (4) B B B B  M (4) C C C C
 *                       '-- "data" with a magic --'
 *
 * Some writers break that promise, though, and their records must be kept. So a stray magic
 * condemns a record only with a second witness: no record follows where it ends, or, as above, the
 * stray header's own length ends at the very same byte. A length that is too small has no record
 * behind it either, and its second witness is data in the padding, or an index that has the next
 * record further on.
 */
#include "pack/length.h"

/** The facts that a verdict rests on. */
typedef struct evidence {
    mxr_window *window;         /**< The file. */
    bool is_closed;             /**< Whether a record, or the end of the file, follows. */
    bool is_vouched_for;        /**< Whether the index agrees with the record's extent. */
    mxr_length_verdict verdict; /**< So far. */
} evidence;

/** \brief Reads the word at `offset`; where the file ends sooner, `filler` supplies the rest. */
static mxr_status read_word(mxr_window *window, uint64_t offset, uint32_t filler, uint32_t *word,
                            mxr_error *error) {
    uint8_t bytes[4];
    mxr_store_u32(bytes, filler);
    size_t present = (size_t)mxr_min(window->file.size - offset, sizeof bytes);
    MXR_TRY(mxr_window_copy(window, offset, present, bytes, error));
    *word = mxr_load_u32(bytes);
    return MXR_OK;
}

/** \brief Reads the length in the header at `header`. */
static mxr_status read_length(mxr_window *window, uint64_t header, uint32_t *length,
                              mxr_error *error) {
    MXR_TRY(read_word(window, header + 4, 0, length, error));
    *length &= MXR_RECORD_MAX_SIZE;
    return MXR_OK;
}

/** \brief Weighs the magic at `stray`, in a fragment whose padding ends at `end`. */
static mxr_status weigh_stray(evidence *facts, uint64_t stray, uint64_t end, mxr_error *error) {
    uint64_t stray_data = stray + MXR_FRAGMENT_HEADER_SIZE;
    bool is_swallowed = false;
    if (stray_data <= end && !facts->is_vouched_for) {
        uint32_t length;
        MXR_TRY(read_length(facts->window, stray, &length, error));
        is_swallowed = stray_data + mxr_align4(length) == end;
    }
    facts->verdict =
        is_swallowed || !facts->is_closed ? MXR_LENGTH_DAMAGED : MXR_LENGTH_STRAY_MAGIC;
    return MXR_OK;
}

/** \brief Searches one fragment's data, which lies from `at` up to `data_end`, and its padding. */
static mxr_status search_fragment(evidence *facts, uint64_t at, uint64_t data_end,
                                  mxr_error *error) {
    mxr_window *window = facts->window;
    uint64_t odd_bytes = (data_end - at) % 4, words_end = data_end - odd_bytes;
    uint64_t end = words_end + mxr_align4(odd_bytes);
    if (!facts->is_closed && odd_bytes) {
        uint32_t last_word;
        MXR_TRY(read_word(window, words_end, 0, &last_word, error));
        if (last_word >> 8 * odd_bytes) facts->verdict = MXR_LENGTH_DAMAGED;
    }
    while (at < words_end && facts->verdict != MXR_LENGTH_DAMAGED) {
        MXR_TRY(mxr_window_peek(window, at, 4, error));
        size_t size = (size_t)mxr_min(mxr_window_cached(window, at), words_end - at) / 4 * 4;
        size_t passed = window->searcher.find_magic(mxr_window_at(window, at), size);
        window->examined += passed + 4;
        at += passed;
        if (passed == size) continue;
        MXR_TRY(weigh_stray(facts, at, end, error));
        at += 4;
    }
    return MXR_OK;
}

/** \meets{PACK-HOLE} */
static mxr_status find_hole(mxr_window *window, uint64_t end, bool *found, mxr_error *error) {
    static const uint8_t zeros[4 + MXR_FRAGMENT_HEADER_SIZE];
    uint8_t bytes[sizeof zeros];
    if (window->file.size - end < MXR_FRAGMENT_HEADER_SIZE) return MXR_OK;
    MXR_TRY(mxr_window_copy(window, end - 4, sizeof bytes, bytes, error));
    *found = memcmp(bytes, zeros, sizeof zeros) == 0;
    return MXR_OK;
}

/** \meets{PACK-LENGTH} */
mxr_status mxr_judge_length(mxr_window *window, const mxr_record_extent *record,
                            uint64_t indexed_end, mxr_length_verdict *verdict, mxr_error *error) {
    /* A record that fits the window is read once, for this and for its delivery. */
    uint64_t span =
        mxr_min(record->end + MXR_FRAGMENT_HEADER_SIZE, window->file.size) - record->start;
    if (span <= MXR_WINDOW_MAX_PEEK)
        MXR_TRY(mxr_window_peek(window, record->start, (size_t)span, error));

    uint32_t next_word;
    MXR_TRY(read_word(window, record->end, MXR_RECORDIO_MAGIC, &next_word, error));
    bool in_hole = false;
    if (next_word == 0) MXR_TRY(find_hole(window, record->end, &in_hole, error));
    if (in_hole) {
        *verdict = MXR_LENGTH_IN_HOLE;
        return MXR_OK;
    }

    mxr_length_verdict sequel =
        next_word == MXR_RECORDIO_MAGIC ? MXR_LENGTH_SOUND : MXR_LENGTH_OPEN;
    if (sequel == MXR_LENGTH_SOUND && window->file.size - record->end >= MXR_FRAGMENT_HEADER_SIZE) {
        MXR_TRY(read_word(window, record->end + 4, 0, &next_word, error));
        uint32_t flag = next_word >> MXR_FRAGMENT_LENGTH_BITS;
        if (flag == MXR_FRAGMENT_MIDDLE || flag == MXR_FRAGMENT_LAST) sequel = MXR_LENGTH_CONTINUED;
    }
    evidence facts = {window, sequel == MXR_LENGTH_SOUND, indexed_end >= record->end, sequel};
    if (!facts.is_closed && indexed_end > record->end && indexed_end < window->file.size)
        facts.verdict = MXR_LENGTH_DAMAGED;
    for (uint64_t at = record->start; at < record->end && facts.verdict != MXR_LENGTH_DAMAGED;) {
        uint32_t length;
        MXR_TRY(read_length(window, at, &length, error));
        uint64_t data = at + MXR_FRAGMENT_HEADER_SIZE;
        /* The bound matters only if the file was rewritten since the record was located. */
        MXR_TRY(search_fragment(&facts, data, mxr_min(data + length, record->end), error));
        at = data + mxr_align4(length);
    }
    *verdict = facts.verdict;
    return MXR_OK;
}

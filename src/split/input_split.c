/**
 * \file
 * \brief InputSplit and InputSplitShuffle: three loops, one inside the other.
 *
 *     for each range of the itinerary           itinerary.c
 *         for each file that the range touches  file_list.c
 *             for each record of that segment   segment_text.c, segment_recordio.c
 *
 * The caller drives the innermost loop, so the place in the outer two is kept in the split: the
 * number of the next range, and what is left of the current one. Stepping those loops reads nothing
 * and cannot fail, and a segment that fails has not moved. A split is therefore always at a
 * well-defined record, and rewinding it only sets the three places to their start.
 *
 * Upstream reads ahead on a second thread, which is the root of its races and stale records. Here
 * the kernel does the reading ahead, and is told about the jumps that it could not foresee.
 */
#include "io/lines.h"
#include "recordio/fragments.h"
#include "split/file_list.h"
#include "split/itinerary.h"
#include "split/permute.h"
#include "split/segment.h"
#include "split/uri.h"

#include <inttypes.h>

enum {
    /** Half a window, so that a chunk and the start of the next fit it together. */
    DEFAULT_CHUNK_SIZE = MXR_WINDOW_CAPACITY / 2,
    /** A shorter range is not worth a second system call. */
    MIN_PREFETCH = 64 * 1024,
    /** Past this much of a range, the kernel has noticed that reading is sequential. */
    MAX_PREFETCH = 2 * 1024 * 1024
};

struct mxr_input_split {
    mxr_segment segment;            /**< The innermost loop. */
    mxr_segment_read *next_record;  /**< For this type of split. */
    mxr_segment_read *next_chunk;   /**< Likewise. */
    const mxr_listed_file *current; /**< The file of the segment. */
    const mxr_listed_file *last;    /**< The file of the last delivery, or NULL. */
    mxr_range rest;                 /**< What is left of the range after the current segment. */
    uint32_t next_range;            /**< The position of the next range in the itinerary. */
    mxr_split_type type;            /**< As configured. */
    mxr_simd simd;                  /**< As configured. */
    mxr_file_list files;            /**< Also holds the source and the allocator. */
    mxr_itinerary plan;             /**< The ranges of this epoch. */
};

static mxr_file unopened(const mxr_input_split *split, const mxr_listed_file *file) {
    return (mxr_file){.source = split->files.source,
                      .path = file->path,
                      .size = file->info.size,
                      .identity = file->info.identity};
}

/**
 * \brief Tells the source where the next jump leads, if that is within the open file.
 *
 * A range in an earlier file wraps to a huge offset, so one comparison rules out both sides.
 */
static void announce_next_range(const mxr_input_split *split, const mxr_listed_file *current) {
    const mxr_file *file = &split->segment.window.file;
    if (!split->plan.order || split->next_range == split->plan.num_ranges) return;
    if (!file->is_open || !file->source->prefetch) return;
    mxr_range next = mxr_itinerary_range(&split->plan, split->next_range);
    uint64_t offset = next.begin - current->start, size = next.end - next.begin;
    if (offset < current->info.size && size >= MIN_PREFETCH)
        file->source->prefetch(file->source->context, file->handle, offset,
                               mxr_min(size, MAX_PREFETCH));
}

/**
 * \brief Steps the two outer loops to the next segment, and tells whether there is one.
 * \meets{SPLIT-END}
 */
__attribute__((noinline)) static bool enter_next_segment(mxr_input_split *split) {
    mxr_range *rest = &split->rest;
    while (rest->begin == rest->end) {
        if (split->next_range == split->plan.num_ranges) return false;
        *rest = mxr_itinerary_range(&split->plan, split->next_range++);
    }
    const mxr_listed_file *file = mxr_file_list_find(&split->files, rest->begin);
    mxr_segment *segment = &split->segment;
    if (segment->window.file.path != file->path)
        mxr_window_attach(&segment->window, unopened(split, file));
    split->current = file;
    segment->cursor = rest->begin - file->start;
    segment->cut = mxr_min(rest->end - file->start, file->info.size);
    segment->must_slide = segment->cursor > 0 && !segment->cuts_are_exact;
    segment->window.horizon = rest->horizon - file->start;
    rest->begin = file->start + segment->cut;
    announce_next_range(split, file);
    return true;
}

/** The location is noted here, since looking for the next record may change files and fail. */
static inline mxr_status deliver(mxr_input_split *split, mxr_segment_read *read, mxr_blob *blob,
                                 mxr_error *error) {
    mxr_status status;
    do
        status = read(&split->segment, blob, error);
    while (status == MXR_END && enter_next_segment(split));
    if (status == MXR_END) return MXR_END;
    if (status != MXR_OK)
        return mxr_itinerary_blame(&split->plan, split->next_range - 1, status, error);
    split->last = split->current;
    return MXR_OK;
}

/** Kept out of line, so that the short cut below does not pay for its stack frame. */
__attribute__((noinline)) static mxr_status deliver_record(mxr_input_split *split, mxr_blob *record,
                                                           mxr_error *error) {
    return deliver(split, split->next_record, record, error);
}

mxr_status mxr_input_split_next_record(mxr_input_split *split, mxr_blob *record, mxr_error *error) {
    /* The kernel copies a small record in a few nanoseconds, so even one more call would show. */
    if (split->type == MXR_SPLIT_TEXT || !mxr_recordio_take_cached(&split->segment, record))
        return deliver_record(split, record, error);
    split->last = split->current;
    return MXR_OK;
}

mxr_status mxr_input_split_next_chunk(mxr_input_split *split, mxr_blob *chunk, mxr_error *error) {
    return deliver(split, split->next_chunk, chunk, error);
}

/** \meets{SPLIT-HINT} */
void mxr_input_split_hint_chunk_size(mxr_input_split *split, size_t size) {
    split->segment.chunk_size = (size_t)mxr_min(size, MXR_RECORD_MAX_SIZE);
}

/**
 * The window is turned to an empty file, so nothing read earlier can show afterwards.
 *
 * \meets{SPLIT-RESET}
 */
static void rewind_split(mxr_input_split *split) {
    mxr_window_attach(&split->segment.window, (mxr_file){0});
    mxr_segment_finish(&split->segment);
    split->rest = (mxr_range){0};
    split->next_range = 0;
    split->last = NULL;
}

void mxr_input_split_before_first(mxr_input_split *split) {
    mxr_itinerary_next_epoch(&split->plan);
    rewind_split(split);
}

mxr_status mxr_input_split_reset_partition(mxr_input_split *split, uint32_t part_index,
                                           uint32_t num_parts, mxr_error *error) {
    MXR_TRY(mxr_itinerary_move(&split->plan, part_index, num_parts, error));
    rewind_split(split);
    return MXR_OK;
}

/** \meets{SPLIT-CREATE} */
static mxr_status check_config(const mxr_split_config *config, mxr_error *error) {
    if (!config->uri) return mxr_fail(error, MXR_INVALID_ARGUMENT, "the split has no URI");
    if ((unsigned)config->type > MXR_SPLIT_INDEXED_RECORDIO)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "%d is no known type of split",
                        (int)config->type);
    bool is_indexed = config->type == MXR_SPLIT_INDEXED_RECORDIO;
    if (is_indexed && !config->index.path)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "an indexed_recordio split needs an index");
    if (!is_indexed && (config->index.path || config->index.shuffle))
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "only an indexed_recordio split takes an index or shuffles one");
    MXR_TRY(mxr_check_part(config->part_index, config->num_parts, error));
    MXR_TRY(mxr_check_join(config->join, error));
    return mxr_check_stdlib(config->index.stdlib, error);
}

/** \meets{SHUFFLE-CREATE} */
static mxr_status check_shuffle(const mxr_split_config *config, const mxr_shuffle_config *shuffle,
                                mxr_error *error) {
    if (shuffle->num_shuffle_parts == 0)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "num_shuffle_parts is 0; no shuffle is 1");
    MXR_TRY(mxr_check_stdlib(shuffle->stdlib, error));
    MXR_TRY(mxr_check_part(config->part_index, config->num_parts, error));
    if (shuffle->num_shuffle_parts > MXR_SHUFFLE_MAX_PARTS)
        return mxr_fail(error, MXR_OUT_OF_RANGE, "there are at most %u shuffle parts, not %" PRIu32,
                        MXR_SHUFFLE_MAX_PARTS, shuffle->num_shuffle_parts);
    if (config->type == MXR_SPLIT_INDEXED_RECORDIO)
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "an indexed_recordio split has no shuffle parts; shuffle its index");
    return MXR_OK;
}

/**
 * If `known` is given, the URI is the plain path of one file that another split has measured. Both
 * splits then see the same bytes, even if the file has grown since.
 */
static mxr_status set_up(mxr_input_split *split, const mxr_split_config *config,
                         const mxr_shuffle_config *shuffle, const mxr_file_info *known,
                         mxr_error *error) {
    MXR_TRY(mxr_window_init(&split->segment.window, config->simd, config->allocator, error));
    MXR_TRY(known ? mxr_file_list_add(&split->files, config->uri, *known, error)
                  : mxr_add_uri(&split->files, config->uri, config->recurse, error));
    return mxr_itinerary_init(&split->plan, config, shuffle, split->files.total_size, error);
}

/** A zeroed segment and range are both finished, so the first read enters the first segment. */
static mxr_status create(const mxr_split_config *config, const mxr_shuffle_config *shuffle,
                         const mxr_file_info *known, mxr_input_split **created, mxr_error *error) {
    MXR_TRY(check_config(config, error));
    mxr_input_split *split = mxr_allocate(config->allocator, 1, sizeof *split, error);
    if (!split) return MXR_NO_MEMORY;
    bool is_text = config->type == MXR_SPLIT_TEXT;
    *split =
        (mxr_input_split){.segment = {.cuts_are_exact = config->type == MXR_SPLIT_INDEXED_RECORDIO,
                                      .join = config->join,
                                      .chunk_size = DEFAULT_CHUNK_SIZE},
                          .next_record = is_text ? mxr_text_next_record : mxr_recordio_next_record,
                          .next_chunk = is_text ? mxr_text_next_chunk : mxr_recordio_next_chunk,
                          .type = config->type,
                          .simd = config->simd,
                          .files = {.source = mxr_source_or_default(config->source),
                                    .entries.allocator = config->allocator},
                          .plan.allocator = config->allocator};
    mxr_status status = set_up(split, config, shuffle, known, error);
    if (status == MXR_OK)
        *created = split;
    else
        mxr_input_split_destroy(split);
    return status;
}

mxr_status mxr_input_split_create(const mxr_split_config *config, mxr_input_split **split,
                                  mxr_error *error) {
    return create(config, NULL, NULL, split, error);
}

mxr_status mxr_input_split_shuffle_create(const mxr_split_config *config,
                                          const mxr_shuffle_config *shuffle,
                                          mxr_input_split **split, mxr_error *error) {
    MXR_TRY(check_shuffle(config, shuffle, error));
    return create(config, shuffle, NULL, split, error);
}

void mxr_input_split_destroy(mxr_input_split *split) {
    if (!split) return;
    mxr_window_destroy(&split->segment.window);
    mxr_file_list_destroy(&split->files);
    mxr_itinerary_destroy(&split->plan);
    mxr_release(split->plan.allocator, split);
}

uint64_t mxr_input_split_total_size(const mxr_input_split *split) {
    return split->files.total_size;
}

mxr_split_type mxr_input_split_type(const mxr_input_split *split) {
    return split->type;
}

bool mxr_input_split_is_sequential(const mxr_input_split *split) {
    return split->plan.num_parts == 1 && (!split->plan.order || split->plan.num_ranges == 1);
}

const uint32_t *mxr_input_split_shuffle_order(const mxr_input_split *split) {
    return split->plan.num_shuffle_parts ? split->plan.order : NULL;
}

/** \meets{SPLIT-WHERE} */
mxr_record_location mxr_input_split_location(const mxr_input_split *split) {
    return (mxr_record_location){split->last ? split->last->path : NULL, split->segment.last_start};
}

static mxr_status check_has_location(const mxr_input_split *split, mxr_error *error) {
    if (split->last) return MXR_OK;
    return mxr_fail(error, MXR_INVALID_ARGUMENT, "the split has delivered no record yet");
}

/** \meets{SPLIT-WHERE} */
mxr_status mxr_input_split_line_number(const mxr_input_split *split, uint64_t *line,
                                       mxr_error *error) {
    MXR_TRY(check_has_location(split, error));
    mxr_window window;
    mxr_status status = mxr_window_init(&window, split->simd, split->plan.allocator, error);
    mxr_window_attach(&window, unopened(split, split->last));
    if (status == MXR_OK) status = mxr_count_lines(&window, split->segment.last_start, line, error);
    mxr_window_destroy(&window);
    return status;
}

mxr_status mxr_input_split_create_for_file(const mxr_input_split *split,
                                           mxr_input_split **file_split, mxr_error *error) {
    MXR_TRY(check_has_location(split, error));
    mxr_split_config config = {.uri = split->last->path,
                               .type = split->type == MXR_SPLIT_TEXT ? MXR_SPLIT_TEXT
                                                                     : MXR_SPLIT_RECORDIO,
                               .num_parts = 1,
                               .join = split->segment.join,
                               .simd = split->simd,
                               .source = split->files.source,
                               .allocator = split->plan.allocator};
    return create(&config, NULL, &split->last->info, file_split, error);
}

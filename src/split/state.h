/**
 * \file
 * \brief What a split is made of. Only input_split.c and inside.c include this.
 */
#ifndef MXREF_SPLIT_STATE_H
#define MXREF_SPLIT_STATE_H

#include "split/file_list.h"
#include "split/itinerary.h"
#include "split/segment.h"

struct mxr_input_split {
    mxr_segment segment;         /**< The innermost loop. */
    mxr_listed_file *current;    /**< The file of the segment; NULL before the first. */
    const mxr_listed_file *last; /**< The file of the last delivery, or NULL. */
    mxr_range rest;              /**< What is left of the range after the current segment. */
    uint32_t next_range;         /**< The position of the next range in the itinerary. */
    uint64_t jumps;              /**< How many ranges were entered, in all epochs. */
    mxr_split_type type;         /**< As configured. */
    mxr_simd simd;               /**< As configured. */
    mxr_file_list files;         /**< Also holds the source and the allocator. */
    mxr_itinerary plan;          /**< The ranges of this epoch. */
};

/** \brief Turns the window to a file. If it is there already, it keeps its descriptor and bytes. */
static inline void mxr_split_turn_window(mxr_input_split *split, const mxr_listed_file *file) {
    mxr_window *window = &split->segment.window;
    if (window->file.path != file->path)
        mxr_window_attach(window, mxr_file_list_unopened(&split->files, file));
}

#endif

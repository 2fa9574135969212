/**
 * \file
 * \brief Rows in, batches out, and what to do when the rows run out first.
 *
 * The loader owns one batch, and the source writes each row straight into its slot. All that is
 * hard lies at the end of the data, and it helps to keep two words apart there. A **pass** is one
 * trip through the source; an **epoch** is what the caller reads between two rewinds. Under the
 * tails `pad` and `discard` they are the same thing. Under `round` they drift. With four rows and
 * batches of three:
 *
 *     passes    0 1 2 3 | 0 1   2 3 | 0   1 2 3 |
 *     epochs    0 1 2 3   0 1 | 2 3   0 | 1 2 3 |
 *
 * The invariant: **the source is rewound exactly once between two passes.** No row is lost or read
 * twice on the way, and a shuffled source draws one new order for each pass. The loader need not
 * remember which rows it borrowed, or even know how many rows there are: the source stands just
 * after them, and only has to be left there.
 */
#include "batch/loader.h"

#include "core/fail.h"
#include "core/memory.h"

#include <string.h>

/** Where the loader stands in its epoch. */
typedef enum phase {
    READING,  /**< Rows come from the present pass. */
    RESUMING, /**< A new epoch is about to go on with the pass from which the last one borrowed. */
    BORROWED, /**< The epoch has ended with rows of the next pass. */
    ENDED,    /**< The epoch has ended with its pass. */
    FAILED    /**< The source has failed, and `failure` says how. */
} phase;

struct mxr_batch_loader {
    mxr_batch_config config;     /**< As given. */
    mxr_data_batch batch;        /**< Filled anew, and lent out, by each call for a batch. */
    mxr_row_layout layout;       /**< The measures of a row in it. */
    const mxr_source_kind *kind; /**< The source's behaviour. */
    phase phase;                 /**< What the next call will do. */
    int64_t position;            /**< The rows read in this pass. */
    mxr_error failure;           /**< Where the source writes, so that a failure can be repeated. */
    max_align_t state[];         /**< The source's state. */
};

static mxr_row_half half_of(const mxr_ndarray *array, size_t rows) {
    size_t size = array->num_bytes / rows;
    return (mxr_row_half){size / mxr_dtype_size(array->dtype), size, array->dtype};
}

mxr_status mxr_batch_loader_assemble(const mxr_batch_config *config, const mxr_row_format *format,
                                     const mxr_source_kind *kind, const void *state,
                                     mxr_batch_loader **loader, mxr_error *error) {
    if ((unsigned)config->tail > MXR_TAIL_DISCARD)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "%d is no batch tail", (int)config->tail);
    size_t rows = config->batch_size;
    mxr_batch_loader *made =
        mxr_allocate(config->allocator, 1, sizeof *made + kind->state_size, error);
    if (!made) return MXR_NO_MEMORY;
    *made = (mxr_batch_loader){.config = *config, .kind = kind};
    memcpy(made->state, state, kind->state_size);

    mxr_status status = mxr_data_batch_create(format, rows, config->allocator, &made->batch, error);
    if (status == MXR_OK) status = kind->check(state, error);
    if (status != MXR_OK) {
        mxr_batch_loader_destroy(made);
        return status;
    }
    made->layout.data = half_of(&made->batch.data, rows);
    made->layout.label = half_of(&made->batch.label, rows);
    *loader = made;
    return MXR_OK;
}

static mxr_row slot(const mxr_batch_loader *loader, size_t number) {
    return (mxr_row){(char *)loader->batch.data.data + number * loader->layout.data.size,
                     (char *)loader->batch.label.data + number * loader->layout.label.size,
                     loader->position};
}

/** Reads rows into the slots from `*filled` on, until the batch is full or the pass ends. */
static mxr_status read_rows(mxr_batch_loader *loader, size_t *filled) {
    for (; *filled < loader->batch.size; ++*filled, loader->position++) {
        mxr_row row = slot(loader, *filled);
        MXR_TRY(loader->kind->next(loader->state, &loader->layout, &row, &loader->failure));
        loader->batch.index[*filled] = row.index;
    }
    return MXR_OK;
}

static mxr_status start_pass(mxr_batch_loader *loader) {
    loader->position = 0;
    return loader->kind->rewind ? loader->kind->rewind(loader->state, &loader->failure) : MXR_OK;
}

/**
 * The slots still hold rows of the batch before, which upstream delivers a second time.
 *
 * \meets{BATCH-PAD}
 */
static void pad(mxr_batch_loader *loader, size_t filled) {
    for (; filled < loader->batch.size; filled++) {
        mxr_row row = slot(loader, filled);
        memset(row.data, 0, loader->layout.data.size);
        memset(row.label, 0, loader->layout.label.size);
        loader->batch.index[filled] = -1;
    }
}

/**
 * Each turn of the loop either adds a row or fails, so it ends even if the data has vanished.
 *
 * \meets{BATCH-ROUND}
 */
static mxr_status borrow(mxr_batch_loader *loader, size_t filled) {
    mxr_status status;
    do {
        MXR_TRY(start_pass(loader));
        status = read_rows(loader, &filled);
    } while (status == MXR_END && loader->position > 0);
    if (status != MXR_END) return status;
    return mxr_fail(&loader->failure, MXR_TRUNCATED, "the source had rows, but has none now");
}

/**
 * `pad_num` is taken before the tail is dealt with, so it counts the filler whatever that is. The
 * tail `discard` needs no code: its rows are read into a batch that is never delivered.
 *
 * \meets{BATCH-EPOCH}
 * \meets{BATCH-DISCARD}
 */
static mxr_status fill(mxr_batch_loader *loader) {
    size_t filled = 0;
    mxr_status status = read_rows(loader, &filled);
    if (status == MXR_END && filled == 0 && loader->phase == RESUMING) {
        /* The last epoch borrowed the pass to its very end. */
        MXR_TRY(start_pass(loader));
        status = read_rows(loader, &filled);
    }
    loader->batch.pad_num = loader->batch.size - filled;
    loader->phase = status == MXR_END ? ENDED : READING;
    if (status != MXR_END || filled == 0 || loader->config.tail == MXR_TAIL_DISCARD) return status;

    if (loader->config.tail == MXR_TAIL_ROUND) {
        loader->phase = BORROWED;
        return borrow(loader, filled);
    }
    pad(loader, filled);
    return MXR_OK;
}

/**
 * A failure sticks. The source has moved past the bad row, and a caller who merely tried again
 * would get an epoch that looks whole but lacks that row and its batch.
 *
 * \meets{BATCH-FAILURE}
 */
static mxr_status conclude(mxr_batch_loader *loader, mxr_status status, mxr_error *error) {
    if (status == MXR_OK || status == MXR_END) return status;
    loader->phase = FAILED;
    loader->failure.status = status;
    if (error) *error = loader->failure;
    return status;
}

mxr_status mxr_batch_loader_next(mxr_batch_loader *loader, const mxr_data_batch **batch,
                                 mxr_error *error) {
    if (loader->phase == BORROWED || loader->phase == ENDED) return MXR_END;
    MXR_TRY(
        conclude(loader, loader->phase == FAILED ? loader->failure.status : fill(loader), error));
    *batch = &loader->batch;
    return MXR_OK;
}

/**
 * An epoch that borrowed has already rewound the source. Doing so again would deliver the borrowed
 * rows twice, and make a shuffled source skip an order.
 *
 * \meets{BATCH-REWIND}
 */
mxr_status mxr_batch_loader_before_first(mxr_batch_loader *loader, mxr_error *error) {
    loader->phase = loader->phase == BORROWED ? RESUMING : READING;
    return loader->phase == RESUMING ? MXR_OK : conclude(loader, start_pass(loader), error);
}

void mxr_batch_loader_destroy(mxr_batch_loader *loader) {
    if (!loader) return;
    mxr_data_batch_destroy(&loader->batch);
    mxr_release(loader->config.allocator, loader);
}

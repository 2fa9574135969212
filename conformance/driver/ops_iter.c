/**
 * \file
 * \brief The `iter.*` operations.
 *
 * The loader runs without threads here, since the budget must count the same on every run.
 */
#include <mxref/image_loader.h>

#include "batch_scene.h"

#include <unistd.h>

/** A loader made from a request. Start from zeros, and end with close_iterator(). */
typedef struct iterator {
    mxr_image_loader_config config; /**< Borrows its strings from the request. */
    mxr_image_loader *loader;       /**< NULL until it has been created. */
    mxr_data_batch batch;           /**< The last that was delivered. */
} iterator;

static mxr_status read_path(const json_t *args, const char *key, const char **path,
                            mxr_error *error) {
    const json_t *value = json_object_get(args, key);
    return value ? read_string(value, key, path, error) : MXR_OK;
}

static mxr_status read_count(const json_t *args, const char *key, uint32_t *count,
                             mxr_error *error) {
    const json_t *value = json_object_get(args, key);
    return value ? read_u32(value, key, count, error) : MXR_OK;
}

static mxr_status read_seed(const json_t *args, const char *key, int64_t *seed, mxr_error *error) {
    const json_t *value = json_object_get(args, key);
    return value ? read_integer(value, key, INT64_MIN, INT64_MAX, seed, error) : MXR_OK;
}

/** Reads what a sample is: where it comes from, its shape and its labels. */
static mxr_status read_samples(const json_t *args, mxr_image_loader_config *config,
                               mxr_error *error) {
    static const char *const ways[] = {"raise", "skip", NULL};
    uint32_t shape[3];
    int way = MXR_BAD_RECORDS_RAISE;
    for (size_t axis = 0; axis < 3; axis++)
        MXR_TRY(read_u32(json_array_get(json_object_get(args, "data_shape"), axis), "data_shape",
                         &shape[axis], error));
    config->transform = mxr_image_transform_defaults(shape[0], shape[1], shape[2]);
    MXR_TRY(read_flag(args, "rand_mirror", &config->transform.rand_mirror, error));
    MXR_TRY(read_string(json_object_get(args, "path_imgrec"), "path_imgrec", &config->uri, error));
    MXR_TRY(read_path(args, "path_imgidx", &config->index_path, error));
    MXR_TRY(read_path(args, "path_imglist", &config->list_path, error));
    MXR_TRY(read_count(args, "label_width", &config->label_width, error));
    MXR_TRY(read_option(args, "bad_records", ways, &way, error));
    config->bad_records = (mxr_bad_records)way;
    return MXR_OK;
}

/** Reads how samples are ordered and gathered. */
static mxr_status read_order(const json_t *args, mxr_image_loader_config *config,
                             mxr_error *error) {
    uint32_t batch_size, chunk_size = 0;
    bool rounds;
    MXR_TRY(read_u32(json_object_get(args, "batch_size"), "batch_size", &batch_size, error));
    MXR_TRY(read_flag(args, "round_batch", &rounds, error));
    MXR_TRY(read_count(args, "num_parts", &config->num_parts, error));
    MXR_TRY(read_count(args, "part_index", &config->part_index, error));
    MXR_TRY(read_flag(args, "shuffle", &config->shuffle, error));
    MXR_TRY(read_seed(args, "seed", &config->seed, error));
    MXR_TRY(read_seed(args, "seed_aug", &config->seed_aug, error));
    MXR_TRY(read_count(args, "shuffle_chunk_size", &chunk_size, error));
    MXR_TRY(read_seed(args, "shuffle_chunk_seed", &config->shuffle_chunk_seed, error));
    config->batch_size = batch_size;
    config->has_seed_aug = json_object_get(args, "seed_aug") != NULL;
    config->shuffle_chunk_size = (uint64_t)chunk_size << 20;
    if (json_object_get(args, "round_batch"))
        config->tail = rounds ? MXR_IMAGE_TAIL_ROUND : MXR_IMAGE_TAIL_PAD;
    return MXR_OK;
}

static mxr_status open_iterator(const json_t *args, iterator *on, mxr_error *error) {
    const char *dir;
    on->config = (mxr_image_loader_config){
        .num_parts = 1, .file = {.source = &metered_files, .allocator = &metered_allocator}};
    MXR_TRY(read_string(json_object_get(args, "dir"), "dir", &dir, error));
    MXR_TRY(read_samples(args, &on->config, error));
    MXR_TRY(read_order(args, &on->config, error));
    if (chdir(dir) != 0) return mxr_fail(error, MXR_NOT_FOUND, "cannot enter the folder %s", dir);
    return mxr_image_loader_create(&on->config, &on->loader, error);
}

static void close_iterator(iterator *on) {
    mxr_image_loader_destroy(on->loader);
    mxr_data_batch_destroy(&on->batch);
}

/** Every batch is paid for again, since the memory that holds it is allocated only once. */
static mxr_status next_batch(iterator *on, mxr_error *error) {
    MXR_TRY(mxr_image_loader_next(on->loader, &on->batch, error));
    return spend(on->batch.data.num_bytes, 1, error);
}

static mxr_status start_epoch(iterator *on, mxr_error *error) {
    mxr_image_loader_before_first(on->loader);
    return spend(mxr_image_loader_num_samples(on->loader), PRICE_OF_ITEM, error);
}

static mxr_status step_read(void *state, const json_t *step, json_t **outcome, mxr_error *error) {
    iterator *on = state;
    uint64_t most = UINT64_MAX;
    if (json_array_get(step, 1)) MXR_TRY(read_u64(json_array_get(step, 1), "n", &most, error));
    *outcome = json_array();
    mxr_status status = MXR_OK;
    for (; most > 0 && (status = next_batch(on, error)) == MXR_OK; most--)
        MXR_TRY(append(*outcome, batch_json(&on->batch), error));
    return status == MXR_END ? MXR_OK : status;
}

static mxr_status step_try(void *on, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)step, (void)error;
    *outcome = json_string(mxr_status_name(next_batch(on, NULL)));
    return MXR_OK;
}

static mxr_status step_before_first(void *on, const json_t *step, json_t **outcome,
                                    mxr_error *error) {
    (void)step, (void)outcome;
    return start_epoch(on, error);
}

/** The new loader will draw the order of every epoch so far, so they are paid for again. */
static mxr_status step_resume(void *state, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)step, (void)outcome;
    iterator *on = state;
    mxr_position position;
    MXR_TRY(spend(mxr_image_loader_epoch(on->loader) * mxr_image_loader_num_samples(on->loader),
                  PRICE_OF_ITEM, error));
    mxr_image_loader_save_position(on->loader, &position);
    mxr_image_loader_destroy(on->loader);
    on->loader = NULL;
    MXR_TRY(mxr_image_loader_create(&on->config, &on->loader, error));
    return mxr_image_loader_restore_position(on->loader, &position, error);
}

static mxr_status step_skipped(void *on, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)step;
    size_t count = 0;
    while (mxr_image_loader_skipped(((iterator *)on)->loader, count))
        count++;
    *outcome = json_integer((json_int_t)count);
    return spend(count, PRICE_OF_ITEM, error);
}

static mxr_status iter_run(const json_t *args, json_t *result, mxr_error *error) {
    static const driver_step steps[] = {
        {"read", step_read},     {"try", step_try},         {"before_first", step_before_first},
        {"resume", step_resume}, {"skipped", step_skipped}, {0},
    };
    iterator on = {0};
    mxr_status status = open_iterator(args, &on, error);
    if (status == MXR_OK) status = run_steps(steps, &on, args, result, error);
    close_iterator(&on);
    return status;
}

static json_t *row_json(const mxr_ndarray *array, size_t row, size_t num_rows) {
    size_t size = array->num_bytes / num_rows;
    return hex_json((const char *)array->data + row * size, size);
}

/** Reads one epoch into an object, whose keys are the rows' labels and whose values their data. */
static mxr_status collect_epoch(const json_t *args, iterator *on, json_t *samples,
                                mxr_error *error) {
    uint32_t epoch = 0;
    MXR_TRY(read_count(args, "epoch", &epoch, error));
    MXR_TRY(open_iterator(args, on, error));
    for (; epoch > 0; epoch--)
        MXR_TRY(start_epoch(on, error));

    const mxr_data_batch *batch = &on->batch;
    mxr_status status;
    while ((status = next_batch(on, error)) == MXR_OK) {
        for (size_t row = 0; row < batch->size - batch->pad_num; row++) {
            json_t *label = row_json(&batch->label, row, batch->size);
            json_object_set_new(samples, json_string_value(label),
                                row_json(&batch->data, row, batch->size));
            json_decref(label);
        }
    }
    return status == MXR_END ? MXR_OK : status;
}

static mxr_status collect_side(const json_t *args, const char *side, json_t *samples,
                               mxr_error *error) {
    json_t *own = json_object_get(args, side);
    if (!json_is_object(own)) return mxr_fail(error, MXR_INVALID_ARGUMENT, "%s is no object", side);
    json_t *merged = json_deep_copy(args);
    json_object_update(merged, own);
    iterator on = {0};
    mxr_status status = collect_epoch(merged, &on, samples, error);
    close_iterator(&on);
    json_decref(merged);
    return status;
}

/**
 * Tells whether each sample of the second run has the same bytes as in the first.
 *
 * The second run's samples are written over a copy of the first's, which then must not have
 * changed.
 */
static mxr_status iter_alike(const json_t *args, json_t *result, mxr_error *error) {
    json_t *first = json_object(), *both = NULL;
    mxr_status status = collect_side(args, "first", first, error);
    if (status == MXR_OK) status = collect_side(args, "second", both = json_copy(first), error);
    if (status == MXR_OK)
        json_object_set_new(result, "alike", json_boolean(json_equal(first, both)));
    json_decref(first);
    json_decref(both);
    return status;
}

const driver_area iter_area = {
    (const driver_op[]){{"iter.run", iter_run}, {"iter.alike", iter_alike}, {0}},
    (const char *const[]){"iter-resume", "iter-skip", NULL},
};

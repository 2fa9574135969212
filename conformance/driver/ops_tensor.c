/**
 * \file
 * \brief The `tensor.run` operation, whose steps work on one #mxr_tensor_shape.
 */
#include "driver.h"

static mxr_status step_extents(void *shape, const json_t *step, json_t **outcome,
                               mxr_error *error) {
    (void)step, (void)error;
    *outcome = extents_json(shape, MXR_TENSOR_SHAPE_MAX_RANK);
    return MXR_OK;
}

static mxr_status step_rank(void *shape, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)step, (void)error;
    *outcome = json_integer((json_int_t)mxr_tensor_shape_rank(shape));
    return MXR_OK;
}

static mxr_status step_size(void *shape, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)step;
    uint64_t size;
    MXR_TRY(mxr_tensor_shape_size(shape, &size, error));
    *outcome = size_json(size);
    return MXR_OK;
}

static mxr_status step_text(void *shape, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)step, (void)error;
    char text[MXR_TENSOR_SHAPE_TEXT_SIZE];
    *outcome = json_string(mxr_tensor_shape_format(shape, text));
    return MXR_OK;
}

static mxr_status step_equals(void *shape, const json_t *step, json_t **outcome, mxr_error *error) {
    mxr_tensor_shape other;
    MXR_TRY(read_tensor_shape(json_array_get(step, 1), "a shape", &other, error));
    *outcome = json_boolean(mxr_tensor_shape_equal(shape, &other));
    return MXR_OK;
}

static mxr_status step_set(void *shape, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)outcome;
    uint32_t axis, extent;
    MXR_TRY(read_u32(json_array_get(step, 1), "axis", &axis, error));
    MXR_TRY(read_u32(json_array_get(step, 2), "value", &extent, error));
    return mxr_tensor_shape_set(shape, axis, extent, error);
}

static mxr_status step_collapse(void *shape, const json_t *step, json_t **outcome,
                                mxr_error *error) {
    (void)outcome;
    uint32_t count, first;
    MXR_TRY(read_u32(json_array_get(step, 1), "count", &count, error));
    MXR_TRY(read_u32(json_array_get(step, 2), "first", &first, error));
    return mxr_tensor_shape_collapse(shape, count, first, error);
}

static mxr_status step_remove(void *shape, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)outcome;
    uint32_t axis;
    MXR_TRY(read_u32(json_array_get(step, 1), "axis", &axis, error));
    return mxr_tensor_shape_remove(shape, axis, error);
}

static mxr_status tensor_run(const json_t *args, json_t *result, mxr_error *error) {
    static const driver_step steps[] = {
        {"extents", step_extents},   {"rank", step_rank},     {"size", step_size},
        {"text", step_text},         {"equals", step_equals}, {"set", step_set},
        {"collapse", step_collapse}, {"remove", step_remove}, {0},
    };
    mxr_tensor_shape shape;
    MXR_TRY(read_tensor_shape(json_object_get(args, "dims"), "dims", &shape, error));
    return run_steps(steps, &shape, args, result, error);
}

const driver_area tensor_area = {
    (const driver_op[]){{"tensor.run", tensor_run}, {0}},
    (const char *const[]){NULL},
};

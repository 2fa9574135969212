/**
 * \file
 * \brief The `array.run` operation.
 *
 * A StaticArray's type is fixed when it is compiled, so the protocol names a few, and each gets a
 * table of functions that carry its elements as integers.
 */
#include "driver.h"

#include <string.h>

/** An element whose size is no power of two, which would show up any padding. */
typedef struct rgb {
    uint8_t red, green, blue;
} rgb;

static rgb rgb_of(int64_t n) {
    return (rgb){(uint8_t)(n >> 16), (uint8_t)(n >> 8), (uint8_t)n};
}

static int64_t number_of(rgb pixel) {
    return pixel.red << 16 | pixel.green << 8 | pixel.blue;
}

/** One instance of the template, with its type erased. */
typedef struct array_type {
    const char *name;
    int num, size;
    bool aligned_as_element;
    void (*fill)(void *array, int64_t value);
    void (*copy)(void *target, const void *source);
    mxr_status (*get)(const void *array, ptrdiff_t index, int64_t *value, mxr_error *error);
    mxr_status (*set)(void *array, ptrdiff_t index, int64_t value, mxr_error *error);
    int64_t (*peek)(const void *array, ptrdiff_t index); /**< Reads `array_` directly. */
} array_type;

/* NOLINTBEGIN(bugprone-macro-parentheses): types and casts cannot stand in parentheses. */
#define INSTANCE(name, T, num, to_element, to_number)                                              \
    MXR_STATIC_ARRAY(name, T, num);                                                                \
    static void fill_##name(void *array, int64_t value) {                                          \
        name##_fill(array, to_element(value));                                                     \
    }                                                                                              \
    static void copy_##name(void *target, const void *source) {                                    \
        *(name *)target = *(const name *)source;                                                   \
    }                                                                                              \
    static mxr_status get_##name(const void *array, ptrdiff_t index, int64_t *value,               \
                                 mxr_error *error) {                                               \
        T element;                                                                                 \
        MXR_TRY(name##_get(array, index, &element, error));                                        \
        *value = to_number(element);                                                               \
        return MXR_OK;                                                                             \
    }                                                                                              \
    static mxr_status set_##name(void *array, ptrdiff_t index, int64_t value, mxr_error *error) {  \
        return name##_set(array, index, to_element(value), error);                                 \
    }                                                                                              \
    static int64_t peek_##name(const void *array, ptrdiff_t index) {                               \
        return to_number(((const name *)array)->array_[index]);                                    \
    }                                                                                              \
    static const array_type name##_type = {                                                        \
        #name,       name##_kNum, sizeof(name), _Alignof(name) == _Alignof(T),                     \
        fill_##name, copy_##name, get_##name,   set_##name,                                        \
        peek_##name}
/* NOLINTEND(bugprone-macro-parentheses) */

INSTANCE(uint8x1, uint8_t, 1, (uint8_t), (int64_t));
INSTANCE(uint8x7, uint8_t, 7, (uint8_t), (int64_t));
INSTANCE(int32x4, int32_t, 4, (int32_t), (int64_t));
INSTANCE(float64x3, double, 3, (double), (int64_t));
INSTANCE(int64x300, int64_t, 300, (int64_t), (int64_t));
INSTANCE(rgbx5, rgb, 5, rgb_of, number_of);

/** The scene of an `array.run`. Each array has a block of its own, so valgrind sees its edges. */
typedef struct array_scene {
    const array_type *type;
    void *arrays[2]; /**< `a` and `b`. */
} array_scene;

static mxr_status operand(const array_scene *on, const json_t *step, size_t position, void **array,
                          mxr_error *error) {
    static const char *const names[] = {"a", "b", NULL};
    int choice;
    MXR_TRY(read_choice(json_array_get(step, position), "array", names, &choice, error));
    *array = on->arrays[choice];
    return MXR_OK;
}

static mxr_status read_int32(const json_t *step, size_t position, int64_t *number,
                             mxr_error *error) {
    return read_integer(json_array_get(step, position), "an index or a value", INT32_MIN, INT32_MAX,
                        number, error);
}

static mxr_status step_fill(void *state, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)outcome;
    const array_scene *on = state;
    void *array;
    int64_t value;
    MXR_TRY(operand(on, step, 1, &array, error));
    MXR_TRY(read_int32(step, 2, &value, error));
    on->type->fill(array, value);
    return MXR_OK;
}

static mxr_status step_copy(void *state, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)outcome;
    const array_scene *on = state;
    void *target, *source;
    MXR_TRY(operand(on, step, 1, &target, error));
    MXR_TRY(operand(on, step, 2, &source, error));
    on->type->copy(target, source);
    return MXR_OK;
}

static mxr_status step_get(void *state, const json_t *step, json_t **outcome, mxr_error *error) {
    const array_scene *on = state;
    void *array;
    int64_t index, value;
    MXR_TRY(operand(on, step, 1, &array, error));
    MXR_TRY(read_int32(step, 2, &index, error));
    MXR_TRY(on->type->get(array, (ptrdiff_t)index, &value, error));
    *outcome = json_integer(value);
    return MXR_OK;
}

static mxr_status step_set(void *state, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)outcome;
    const array_scene *on = state;
    void *array;
    int64_t index, value;
    MXR_TRY(operand(on, step, 1, &array, error));
    MXR_TRY(read_int32(step, 2, &index, error));
    MXR_TRY(read_int32(step, 3, &value, error));
    return on->type->set(array, (ptrdiff_t)index, value, error);
}

static mxr_status step_elements(void *state, const json_t *step, json_t **outcome,
                                mxr_error *error) {
    const array_scene *on = state;
    void *array;
    MXR_TRY(operand(on, step, 1, &array, error));
    *outcome = json_array();
    for (ptrdiff_t index = 0; index < on->type->num; index++)
        json_array_append_new(*outcome, json_integer(on->type->peek(array, index)));
    return MXR_OK;
}

static mxr_status step_layout(void *state, const json_t *step, json_t **outcome, mxr_error *error) {
    (void)step, (void)error;
    const array_type *type = ((const array_scene *)state)->type;
    *outcome = json_pack("{s:i, s:i, s:b}", "num", type->num, "bytes", type->size,
                         "aligned_as_element", type->aligned_as_element);
    return MXR_OK;
}

/** \brief Looks up the instance of the template that the request names. */
static mxr_status find_type(const json_t *args, const array_type **type, mxr_error *error) {
    static const array_type *const types[] = {
        &uint8x1_type,   &uint8x7_type, &int32x4_type, &float64x3_type,
        &int64x300_type, &rgbx5_type,   NULL,
    };
    const char *name;
    MXR_TRY(read_string(json_object_get(args, "type"), "type", &name, error));
    for (const array_type *const *known = types; *known; known++) {
        *type = *known;
        if (strcmp(name, (*type)->name) == 0) return MXR_OK;
    }
    return mxr_fail(error, MXR_INVALID_ARGUMENT, "\"%s\" is no known array type", name);
}

/**
 * \brief Runs a scenario on two arrays of one type. Like upstream's, they start with undefined
 * elements.
 */
static mxr_status array_run(const json_t *args, json_t *result, mxr_error *error) {
    static const driver_step steps[] = {
        {"fill", step_fill},
        {"copy", step_copy},
        {"get", step_get},
        {"set", step_set},
        {"elements", step_elements},
        {"layout", step_layout},
        {0},
    };
    array_scene on;
    MXR_TRY(find_type(args, &on.type, error));
    on.arrays[0] = mxr_allocate(NULL, 1, (size_t)on.type->size, error);
    on.arrays[1] = mxr_allocate(NULL, 1, (size_t)on.type->size, error);
    mxr_status status =
        on.arrays[0] && on.arrays[1] ? run_steps(steps, &on, args, result, error) : MXR_NO_MEMORY;
    mxr_release(NULL, on.arrays[0]);
    mxr_release(NULL, on.arrays[1]);
    return status;
}

const driver_area static_array_area = {
    (const driver_op[]){{"array.run", array_run}, {0}},
    (const char *const[]){NULL},
};

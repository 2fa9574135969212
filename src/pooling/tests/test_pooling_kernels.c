/**
 * \file
 * \brief Holds each pooling kernel to the plain C, on seeded odd sizes, borders and special values.
 *
 * Each array lies against a forbidden page, at its start in some runs and at its end in others.
 */
#include "core/tests/sampling.h"

#include <float.h>
#include <math.h>

enum {
    CASES_PER_FORM = 200,
    MOST_FLOATS = 1 << 20
};

/** Cancelling giants make a sum depend on its order. Most values are below any padding of 0. */
static float draw_value(uint32_t special_one_in) {
    static const float special[] = {NAN,     -NAN,     INFINITY, -INFINITY,
                                    FLT_MAX, -FLT_MAX, -0.0F,    1e-44F};
    static const float cancelling[] = {0x1p60F, -0x1p60F};
    if (draw(1, special_one_in) == 1) return special[draw(0, 7)];
    if (draw(1, special_one_in) == 1) return cancelling[draw(0, 1)];
    return ((float)draw(0, 1 << 24) - 14e6F) / 4096;
}

static mxr_pool_config draw_config(mxr_pooling_layer_info info, mxr_simd level) {
    mxr_pad_stride_info *at = &info.pad_stride;
    if (draw(0, 2)) {
        at->pad_left = draw(0, info.size_x - 1);
        at->pad_right = draw(0, info.size_x);
        at->pad_top = draw(0, info.size_y - 1);
        at->pad_bottom = draw(0, info.size_y);
    }
    at->round = (mxr_pool_rounding)draw(0, 1);
    info.exclude_padding = draw(0, 1);

    bool planar = draw(0, 1);
    mxr_pool_config config = {.src.length = 4,
                              .info = info,
                              .layout = planar ? MXR_POOL_NCHW : MXR_POOL_NHWC,
                              .simd = level};
    config.src.extents[0] = draw(1, planar ? 85 : 6);
    config.src.extents[1] = draw(1, config.src.extents[0] < 3 ? 27 : 7);
    config.src.extents[2] = draw(1, planar ? (info.global ? 20 : 3) : 10U << draw(0, 4));
    config.src.extents[3] = draw(1, 2);
    /* Some pixels are just deeper than a kernel takes at a time. */
    if (!planar && draw(0, 15) == 0) config.src.extents[2] = draw(1020, 1060);
    return config;
}

/** Returns whether the drawn layer was valid, and so compared. */
static bool compare(mxr_pool_config config, float *inputs, float *outputs) {
    mxr_pool_sizes sizes;
    if (mxr_pool_measure(&config, &sizes, NULL) != MXR_OK) return false;
    size_t in = sizes.input_count, out = sizes.output_count;
    CHECK(in <= MOST_FLOATS && out <= MOST_FLOATS);
    bool at_end = draw(0, 1);
    float *input = at_end ? inputs + MOST_FLOATS - in : inputs;
    float *output = at_end ? outputs + MOST_FLOATS - out : outputs;
    uint32_t special_one_in = 3U << draw(0, 6);
    for (size_t i = 0; i < in; i++)
        input[i] = draw_value(special_one_in);

    static float expected[MOST_FLOATS];
    CHECK_OK(mxr_pool_run(&config, input, in, output, out, NULL));
    config.simd = MXR_SIMD_PLAIN;
    CHECK_OK(mxr_pool_run(&config, input, in, expected, out, NULL));
    for (size_t i = 0; i < out; i++) {
        if (output[i] == expected[i] || (isnan(output[i]) && isnan(expected[i]))) continue;
        char text[2][MXR_TENSOR_SHAPE_TEXT_SIZE];
        fprintf(stderr, "%s %ux%u at %s on %s, layout %d: output %zu is %a, not %a\n",
                mxr_pooling_layer_info_name(&config.info), config.info.size_x, config.info.size_y,
                mxr_pad_stride_info_format(&config.info.pad_stride, text[0]),
                mxr_tensor_shape_format(&config.src, text[1]), config.layout, i, output[i],
                expected[i]);
        exit(EXIT_FAILURE);
    }
    return true;
}

int main(void) {
    /* Each window that has a kernel of its own, and near misses that must not be given to one. */
    static const mxr_pooling_layer_info forms[] = {
        {MXR_POOL_MAX, 2, 2, .pad_stride = {.stride_x = 2, .stride_y = 2}},
        {MXR_POOL_MAX, 3, 3, .pad_stride = {.stride_x = 2, .stride_y = 2}},
        {MXR_POOL_MAX, 3, 3, .pad_stride = {.stride_x = 1, .stride_y = 1}},
        {MXR_POOL_AVG, 3, 3, .pad_stride = {.stride_x = 1, .stride_y = 1}},
        {MXR_POOL_AVG, 2, 2, .pad_stride = {.stride_x = 2, .stride_y = 2}},
        {MXR_POOL_AVG, 3, 3, .pad_stride = {.stride_x = 1, .stride_y = 2}},
        {MXR_POOL_MAX, 2, 5, .pad_stride = {.stride_x = 2, .stride_y = 2}},
        {MXR_POOL_MAX, 3, 3, .pad_stride = {.stride_x = 3, .stride_y = 3}},
        {MXR_POOL_AVG, 5, 3, .pad_stride = {.stride_x = 2, .stride_y = 1}},
        {MXR_POOL_MAX, 6, 4, .pad_stride = {.stride_x = 3, .stride_y = 1}},
        {MXR_POOL_L2, 3, 3, .pad_stride = {.stride_x = 1, .stride_y = 1}},
        {MXR_POOL_L2, 2, 2, .pad_stride = {.stride_x = 2, .stride_y = 2}},
        {MXR_POOL_L2, 4, 3, .pad_stride = {.stride_x = 1, .stride_y = 2}},
        {MXR_POOL_MAX, 5, 5, .pad_stride = {.stride_x = 1, .stride_y = 1}},
        {MXR_POOL_AVG, 70, 1, .pad_stride = {.stride_x = 1, .stride_y = 1}},
        {MXR_POOL_MAX, 1, 1, .global = true},
        {MXR_POOL_AVG, 1, 1, .global = true},
        {MXR_POOL_L2, 1, 1, .global = true},
    };
    static const char *const levels[] = {
        [MXR_SIMD_AVX2] = "avx2", [MXR_SIMD_NEON] = "neon", [MXR_SIMD_AVX512] = "avx512"};
    float *inputs = fenced_bytes(MOST_FLOATS * sizeof(float));
    float *outputs = fenced_bytes(MOST_FLOATS * sizeof(float));
    int status = EXIT_SKIPPED;
    for (mxr_simd level = MXR_SIMD_AVX2; level <= MXR_SIMD_AVX512; level++) {
        bool present = mxr_simd_resolve(level, &level, NULL) == MXR_OK;
        for (size_t form = 0; present && form < sizeof forms / sizeof forms[0]; form++)
            for (int compared = 0; compared < CASES_PER_FORM;)
                compared += compare(draw_config(forms[form], level), inputs, outputs);
        printf("%s: %s\n", levels[level], present ? "agrees" : "absent");
        if (present) status = EXIT_SUCCESS;
    }
    return status;
}

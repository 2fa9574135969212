/**
 * \file
 * \brief The pooling layers of seven well-known networks, as ACL 17.09 lists them.
 *
 * All of them pool square planes with square windows, so a line needs each number once. The output
 * side is written out, though it could be computed: rows enter a dataset through `add_config`,
 * which computes it and compares, so every use of this table also checks it. Where a network
 * repeats a layer, upstream lists it once, and the comment names the first.
 */
#include "pooling/networks.h"

/* The columns: side, channels, output side, type, window, stride, pad, rounding. */

static const mxr_network_layer yolo_v2[] = {
    {416, 32, 208, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL}, /* pool1 */
    {208, 64, 104, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL}, /* pool2 */
    {104, 128, 52, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL}, /* pool5 */
    {52, 256, 26, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL},  /* pool8 */
    {26, 512, 13, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL},  /* pool13 */
};

static const mxr_network_layer alexnet[] = {
    {55, 96, 27, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_FLOOR},
    {27, 256, 13, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_FLOOR},
    {13, 256, 6, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_FLOOR},
};

static const mxr_network_layer lenet5[] = {
    {24, 20, 12, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_FLOOR},
    {8, 50, 4, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_FLOOR},
};

static const mxr_network_layer inception_v1[] = {
    {112, 64, 56, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL}, /* pool1/3x3_s2 */
    {56, 192, 28, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL}, /* pool2/3x3_s2 */
    {28, 192, 28, MXR_POOL_MAX, 3, 1, 1, MXR_POOL_CEIL}, /* inception_3a/pool */
    {28, 256, 28, MXR_POOL_MAX, 3, 1, 1, MXR_POOL_CEIL}, /* inception_3b/pool */
    {28, 480, 14, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL}, /* pool3/3x3_s2 */
    {14, 480, 14, MXR_POOL_MAX, 3, 1, 1, MXR_POOL_CEIL}, /* inception_4a/pool */
    {14, 512, 14, MXR_POOL_MAX, 3, 1, 1, MXR_POOL_CEIL}, /* inception_4b/pool */
    {14, 528, 14, MXR_POOL_MAX, 3, 1, 1, MXR_POOL_CEIL}, /* inception_4e/pool */
    {14, 832, 7, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL},  /* pool4/3x3_s2 */
    {7, 832, 7, MXR_POOL_MAX, 3, 1, 1, MXR_POOL_CEIL},   /* inception_5a/pool */
};

static const mxr_network_layer inception_v4[] = {
    {147, 64, 73, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL},  /* inception_stem1_pool */
    {71, 192, 35, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL},  /* inception_stem3_pool */
    {35, 384, 35, MXR_POOL_AVG, 3, 1, 1, MXR_POOL_CEIL},  /* inception_a1_pool_ave */
    {35, 384, 17, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL},  /* reduction_a_pool */
    {17, 1024, 17, MXR_POOL_AVG, 3, 1, 1, MXR_POOL_CEIL}, /* inception_b1_pool_ave */
    {17, 1024, 8, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL},  /* reduction_b_pool */
    {8, 1536, 8, MXR_POOL_AVG, 3, 1, 1, MXR_POOL_CEIL},   /* inception_c1_pool_ave */
};

static const mxr_network_layer squeezenet[] = {
    {111, 64, 55, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL}, /* pool1 */
    {55, 128, 27, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL}, /* pool3 */
    {27, 256, 13, MXR_POOL_MAX, 3, 2, 0, MXR_POOL_CEIL}, /* pool5 */
};

static const mxr_network_layer vgg16[] = {
    {224, 64, 112, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL}, /* pool1 */
    {112, 128, 56, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL}, /* pool2 */
    {56, 256, 28, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL},  /* pool3 */
    {28, 512, 14, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL},  /* pool4 */
    {14, 512, 7, MXR_POOL_MAX, 2, 2, 0, MXR_POOL_CEIL},   /* pool5 */
};

/**
 * The order is that of the spec's table, and mxr_pooling_network_name() shows it to callers.
 *
 * \meets{DATASET-NETWORKS}
 */
const mxr_network *mxr_network_at(size_t index) {
#define LAYERS(table) (table), sizeof(table) / sizeof((table)[0])
    static const mxr_network networks[] = {
        {"YOLOV2", LAYERS(yolo_v2)},
        {"AlexNet", LAYERS(alexnet)},
        {"LeNet5", LAYERS(lenet5)},
        {"GoogLeNetInceptionV1", LAYERS(inception_v1)},
        {"GoogLeNetInceptionV4", LAYERS(inception_v4)},
        {"SqueezeNet", LAYERS(squeezenet)},
        {"VGG16", LAYERS(vgg16)},
    };
#undef LAYERS
    return index < sizeof networks / sizeof networks[0] ? &networks[index] : NULL;
}

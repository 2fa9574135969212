/**
 * \file
 * \brief The table behind the built-in datasets.
 */
#ifndef MXREF_POOLING_NETWORKS_H
#define MXREF_POOLING_NETWORKS_H

#include <mxref/pooling_layer_info.h>

#include <stddef.h>

/** \brief A layer that is the same along x and y. */
typedef struct mxr_network_layer {
    uint32_t side;           /**< The input's W and H. */
    uint32_t channels;       /**< C. */
    uint32_t pooled_side;    /**< The output's W and H. */
    mxr_pool_type type;      /**< The reduction. */
    uint32_t window;         /**< The window's side. */
    uint32_t stride;         /**< Both strides. */
    uint32_t pad;            /**< All four pads. */
    mxr_pool_rounding round; /**< The rounding. */
} mxr_network_layer;

/** \brief A network's pooling layers, in order. */
typedef struct mxr_network {
    const char *name;                /**< Upstream's class name, less `PoolingLayerDataset`. */
    const mxr_network_layer *layers; /**< Static, as is the name. */
    size_t count;                    /**< Their number. */
} mxr_network;

/** \brief Returns network number `index`, or NULL past the last. */
const mxr_network *mxr_network_at(size_t index);

#endif

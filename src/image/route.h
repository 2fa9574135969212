/**
 * \file
 * \brief The route of one image: the steps that take it from its own size to a sample's.
 */
#ifndef MXREF_IMAGE_ROUTE_H
#define MXREF_IMAGE_ROUTE_H

#include "image/draws.h"
#include "image/resize.h"
#include "image/warp.h"

#include <mxref/image_transform.h>

/** The longest route: resize, warp, pad, two enlargements and a crop. */
#define MXR_ROUTE_MAX_STEPS 6

/** What a step does. */
typedef enum mxr_step_kind {
    MXR_STEP_RESIZE, /**< Stretches the image to new sides. */
    MXR_STEP_WARP,   /**< Maps it onto a canvas. */
    MXR_STEP_FRAME   /**< Takes a rectangle: a crop if that is inside, and padding if outside. */
} mxr_step_kind;

/** One step, with every random choice made. */
typedef struct mxr_step {
    mxr_step_kind kind; /**< Says which member of the union is in use. */
    mxr_sides from;     /**< The whole image before the step. */
    union {
        mxr_resize resize; /**< For #MXR_STEP_RESIZE. */
        mxr_warp warp;     /**< For #MXR_STEP_WARP. */
        mxr_rect frame;    /**< For #MXR_STEP_FRAME, in the image before the step. */
    };
} mxr_step;

/** The steps, in order. */
typedef struct mxr_route {
    mxr_step steps[MXR_ROUTE_MAX_STEPS]; /**< The first `count` are in use. */
    int count;                           /**< 0 if the image is a sample as it is. */
    mxr_sides sides;                     /**< The whole image after the last step. */
} mxr_route;

/** \brief Draws the route for an image. The configuration has passed mxr_transform_settle(). */
MXR_MUST_USE mxr_status mxr_route_draw(const mxr_image_transform_config *config, mxr_sides sides,
                                       mxr_draws *draws, mxr_route *route, mxr_error *error);

#endif

/**
 * \file
 * \brief A loader made from a request, with everything that it borrows.
 */
#ifndef MXREF_DRIVER_BATCH_SCENE_H
#define MXREF_DRIVER_BATCH_SCENE_H

#include "driver.h"

/** Start from all zeros, and end with close_scene() whether or not opening succeeded. */
typedef struct batch_scene {
    mxr_batch_loader *loader;
    const mxr_data_batch *last; /**< What the last call delivered, or NULL. */
    mxr_data_batch kept;        /**< The copy that a `keep` step made. */
    uint64_t price_of_epoch;    /**< What opening cost, which covers shuffling again. */

    mxr_row_format format;
    mxr_ndarray data, label;
    mxr_input_split *split, *label_split;
    json_t *passes;   /**< The script of the callback source. */
    size_t pass, row; /**< Its position in that. */
} batch_scene;

/** The protocol's names for the values of #mxr_dtype. Ends with NULL. */
extern const char *const dtype_names[];

/** \brief Makes the array of zeros that an object's `dims` and `dtype` describe. */
mxr_status read_zero_array(const json_t *object, mxr_ndarray *array, mxr_error *error);

/** \brief A batch as the protocol spells it. */
json_t *batch_json(const mxr_data_batch *batch);

/** \brief Makes the loader of a `batch.load`. */
mxr_status open_loader(const json_t *args, batch_scene *on, mxr_error *error);

/** \brief Makes the loader of a `batch.run`. */
mxr_status open_counting_loader(const json_t *args, batch_scene *on, mxr_error *error);

/** \brief Releases whatever the scene holds. */
void close_scene(batch_scene *on);

#endif

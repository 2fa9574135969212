/**
 * \file
 * \brief Writing numbers into an array whose element type is known only at run time.
 */
#ifndef MXREF_SOURCES_ELEMENTS_H
#define MXREF_SOURCES_ELEMENTS_H

#include <mxref/ndarray.h>

/** \brief Tells the float types from the integer ones. */
static inline bool mxr_dtype_is_float(mxr_dtype dtype) {
    return dtype == MXR_FLOAT32 || dtype == MXR_FLOAT64;
}

/** \brief Stores a value that a float type holds exactly. */
static inline void mxr_store_real(void *array, mxr_dtype dtype, size_t position, double value) {
    if (dtype == MXR_FLOAT32)
        ((float *)array)[position] = (float)value;
    else
        ((double *)array)[position] = value;
}

/**
 * \brief Stores a whole number in an integer type, or returns false if it is outside its range.
 *
 * Sign and magnitude come apart because that is how both of the callers have them, and because no
 * C integer holds all that they may bring.
 */
bool mxr_store_whole(void *array, mxr_dtype dtype, size_t position, bool negative,
                     uint64_t magnitude);

/** \brief Converts bytes, taken as the numbers 0 to 255, to any element type. */
void mxr_store_bytes(void *array, mxr_dtype dtype, const uint8_t *bytes, size_t count);

/** \brief Copies little-endian elements of the array's own type, which is not #MXR_UINT8. */
void mxr_store_little_endian(void *array, mxr_dtype dtype, const uint8_t *bytes, size_t count);

#endif

/**
 * \file
 * \brief mxr_mt19937_shuffle() in two halves, for a split that checks once and shuffles often.
 */
#ifndef MXREF_SPLIT_PERMUTE_H
#define MXREF_SPLIT_PERMUTE_H

#include <mxref/mt19937.h>

/** \brief Fails with #MXR_INVALID_ARGUMENT unless the value is one of the enum's. */
MXR_MUST_USE mxr_status mxr_check_stdlib(mxr_stdlib stdlib, mxr_error *error);

/** \brief Shuffles as a known library does. */
void mxr_permute(mxr_mt19937 *generator, mxr_stdlib stdlib, uint32_t *values, uint32_t count);

#endif

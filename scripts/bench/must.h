/**
 * \file
 * \brief How mxref's benchmark programs treat a failure: they print it and exit.
 */
#ifndef MXREF_BENCH_MUST_H
#define MXREF_BENCH_MUST_H

#include <mxref/mxref.h>

#include <stdio.h>
#include <stdlib.h>

static mxr_error error;

/** \brief Tells whether a call delivered something, and exits if it failed. */
static inline bool must(mxr_status status) {
    if (status <= MXR_END) return status == MXR_OK;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

#endif

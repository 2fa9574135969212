/**
 * \file
 * \brief Raising a failure and passing it on.
 *
 * A failure is described once, where its cause is known, and then travels up as a bare status.
 * MXR_TRY() returns early, so it suits only a function that holds nothing to release. A constructor
 * is therefore written in two halves: one that tries each step on a zeroed object, and one that
 * destroys the object if the first gave up.
 */
#ifndef MXREF_CORE_FAIL_H
#define MXREF_CORE_FAIL_H

#include <mxref/status.h>

/**
 * \brief Writes a status and a `printf` message into `error`, unless that is NULL.
 *
 * The old message may be among the arguments, which is how a caller adds what it knows.
 */
__attribute__((cold, format(printf, 3, 4))) void mxr_describe(mxr_error *error, mxr_status status,
                                                              const char *format, ...);

/**
 * \brief Describes a failure and yields its status: `return mxr_fail(error, MXR_IO, "...");`
 *
 * It is a macro so that compilers and analysers see which status comes out. `status` is evaluated
 * twice.
 */
#define mxr_fail(error, status, ...) (mxr_describe((error), (status), __VA_ARGS__), (status))

/** \brief Returns from the calling function unless `call` gives #MXR_OK; #MXR_END returns too. */
#define MXR_TRY(call)                                                                              \
    do {                                                                                           \
        mxr_status tried = (call);                                                                 \
        if (tried != MXR_OK) return tried;                                                         \
    } while (0)

#endif

/**
 * \file
 * \brief Chooses an instruction set at run time.
 *
 * Each architecture has one tuned level beside the plain C, so the whole choice is between those
 * two. It is made afresh on each call: remembering it would take a mutable global, and the question
 * costs less than the smallest job that asks it.
 */
#include "core/simd.h"

#include "core/fail.h"

#include <stdlib.h>
#include <strings.h>

static mxr_simd fastest_level(void) {
#if defined MXR_HAVE_AVX2
    return __builtin_cpu_supports("avx2") ? MXR_SIMD_AVX2 : MXR_SIMD_PLAIN;
#elif defined MXR_HAVE_NEON
    return MXR_SIMD_NEON;
#else
    return MXR_SIMD_PLAIN;
#endif
}

static mxr_status level_from_environment(mxr_simd *level, mxr_error *error) {
    const char *name = getenv("MXREF_SIMD");
    if (!name || !*name)
        *level = fastest_level();
    else if (strcasecmp(name, "plain") == 0)
        *level = MXR_SIMD_PLAIN;
    else if (strcasecmp(name, "avx2") == 0)
        *level = MXR_SIMD_AVX2;
    else if (strcasecmp(name, "neon") == 0)
        *level = MXR_SIMD_NEON;
    else
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "MXREF_SIMD is \"%s\"; it must be plain, avx2 or neon", name);
    return MXR_OK;
}

mxr_status mxr_simd_resolve(mxr_simd requested, mxr_simd *level, mxr_error *error) {
    if (requested == MXR_SIMD_AUTO) MXR_TRY(level_from_environment(&requested, error));
    if (requested != MXR_SIMD_PLAIN && requested != fastest_level())
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "this processor lacks the SIMD level that was forced (see MXREF_SIMD)");
    *level = requested;
    return MXR_OK;
}

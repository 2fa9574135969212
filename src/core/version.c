/**
 * \file
 * \brief The library's own version.
 *
 * A macro is fixed when a program is compiled, but a shared library can be replaced later. Here the
 * macro is compiled into the library, so that a program can compare the two.
 */
#include <mxref/version.h>

uint32_t mxr_version(void) {
    return MXR_VERSION;
}

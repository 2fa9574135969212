/**
 * \file
 * \brief The names of statuses.
 *
 * This is a file of its own because fail.c is compiled into both libraries, and only `libmxref`
 * should export mxr_status_name().
 */
#include <mxref/status.h>

#include <stddef.h>

/**
 * The names are those of the spec's table of errors, which is also how the driver protocol spells
 * them.
 */
const char *mxr_status_name(mxr_status status) {
    static const char *const names[] = {
        [MXR_OK] = "ok",
        [MXR_END] = "end",
        [MXR_INVALID_ARGUMENT] = "invalid_argument",
        [MXR_OUT_OF_RANGE] = "out_of_range",
        [MXR_SYNTAX] = "syntax",
        [MXR_OVERFLOW] = "overflow",
        [MXR_NOT_FOUND] = "not_found",
        [MXR_CORRUPT] = "corrupt",
        [MXR_TRUNCATED] = "truncated",
        [MXR_IO] = "io",
        [MXR_NO_MEMORY] = "no_memory",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

/**
 * \file
 * \brief Assertions for the C tests, which cover what the driver protocol cannot reach.
 */
#ifndef MXREF_TESTS_CHECK_H
#define MXREF_TESTS_CHECK_H

#include <mxref/mxref.h>

#include <stdio.h>
#include <stdlib.h>

/** The exit status by which Automake knows, and reports, that a test could not run. */
#define EXIT_SKIPPED 77

/** The bytes of #MXR_RECORDIO_MAGIC, to be joined with other strings. */
#define MAGIC "\x0a\x23\xd7\xce"

/** Ends the test unless the condition holds. Unlike `assert`, no build flag removes it. */
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/** Ends the test unless the call returns this status. */
#define CHECK_STATUS(call, expected) check_status((call), (expected), __FILE__, __LINE__, #call)

/** Ends the test unless the call succeeds. */
#define CHECK_OK(call) CHECK_STATUS(call, MXR_OK)

static inline _Noreturn void check_failed(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    exit(EXIT_FAILURE);
}

static inline void check_status(mxr_status actual, mxr_status expected, const char *file, int line,
                                const char *call) {
    if (actual == expected) return;
    fprintf(stderr, "expected %s, got %s\n", mxr_status_name(expected), mxr_status_name(actual));
    check_failed(file, line, call);
}

#endif

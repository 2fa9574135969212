/**
 * \file
 * \brief The parts of the core's C contract that no driver operation shows.
 */
#include "core/tests/check.h"

#include "core/fail.h"
#include "core/memory.h"

#include <string.h>

static void a_long_message_keeps_both_ends(void) {
    char path[5000] = {0};
    memset(path, 'p', sizeof path - 1);
    mxr_error error;
    CHECK_STATUS(mxr_fail(&error, MXR_CORRUPT, "/data/%s: offset 12: bad magic", path),
                 MXR_CORRUPT);
    CHECK(error.status == MXR_CORRUPT);
    CHECK(strlen(error.message) == MXR_ERROR_MESSAGE_CAPACITY - 1);
    CHECK(strncmp(error.message, "/data/p", 7) == 0);
    CHECK(strstr(error.message, "p...p") && strstr(error.message, "p: offset 12: bad magic"));
}

static void unknown_enumerators_are_harmless(void) {
    CHECK(strcmp(mxr_status_name((mxr_status)(MXR_NO_MEMORY + 1)), "unknown") == 0);
    mxr_shape shape = {0};
    mxr_ndarray array;
    CHECK_STATUS(mxr_ndarray_create(&shape, (mxr_dtype)7, NULL, &array, NULL),
                 MXR_INVALID_ARGUMENT);
}

static void sizes_past_the_address_space_do_not_wrap(void) {
    CHECK(!mxr_allocate(NULL, UINT64_MAX / 4 + 2, 4, NULL));
    mxr_buffer buffer = {0};
    CHECK_OK(mxr_buffer_append(&buffer, "ab", 2, NULL));
    CHECK_STATUS(mxr_buffer_reserve(&buffer, UINT64_MAX, NULL), MXR_NO_MEMORY);
    CHECK(buffer.size == 2 && memcmp(buffer.data, "ab", 2) == 0);
    mxr_buffer_destroy(&buffer);
}

static void a_shape_prints_into_any_capacity(void) {
    const char whole[] = "(3,224,-1)";
    mxr_shape shape = MXR_SHAPE_INIT(3, 224, UINT32_MAX);
    for (size_t capacity = 1; capacity <= sizeof whole; capacity++) {
        char *text = malloc(capacity);
        CHECK(mxr_shape_format(&shape, text, capacity) == strlen(whole));
        CHECK(strlen(text) == capacity - 1 && memcmp(text, whole, capacity - 1) == 0);
        free(text);
    }
}

static void the_parser_stops_at_the_given_length(void) {
    mxr_shape shape = {0};
    mxr_error error;
    CHECK_STATUS(mxr_shape_parse(&shape, "(1,2)", 4, NULL, &error), MXR_SYNTAX);
    CHECK(strstr(error.message, "offset 4"));
}

static mxr_status resolve_with(const char *variable, mxr_simd *level) {
    CHECK(setenv("MXREF_SIMD", variable, 1) == 0);
    return mxr_simd_resolve(MXR_SIMD_AUTO, level, NULL);
}

static void a_level_can_be_forced_but_never_substituted(void) {
    mxr_simd fastest, level;
    CHECK_OK(resolve_with("", &fastest));
    CHECK_OK(resolve_with("Plain", &level));
    CHECK(level == MXR_SIMD_PLAIN);
    CHECK((resolve_with("AVX2", &level) == MXR_OK) ==
          (fastest == MXR_SIMD_AVX2 || fastest == MXR_SIMD_AVX512));
    CHECK((resolve_with("avx512", &level) == MXR_OK) == (fastest == MXR_SIMD_AVX512));
    CHECK((resolve_with("neon", &level) == MXR_OK) == (fastest == MXR_SIMD_NEON));
    CHECK_STATUS(resolve_with("sse9", &level), MXR_INVALID_ARGUMENT);
    CHECK_OK(mxr_simd_resolve(fastest, &level, NULL));
    CHECK(level == fastest);
}

int main(void) {
    CHECK(mxr_version() == MXR_VERSION);
    a_long_message_keeps_both_ends();
    unknown_enumerators_are_harmless();
    sizes_past_the_address_space_do_not_wrap();
    a_shape_prints_into_any_capacity();
    the_parser_stops_at_the_given_length();
    a_level_can_be_forced_but_never_substituted();
}

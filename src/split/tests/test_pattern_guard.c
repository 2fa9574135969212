/**
 * \file
 * \brief The guard before `regcomp`: patterns just within each of its limits, and just past them.
 *
 * The spec lets any implementation refuse a costly pattern, so no vector says where ours begins to.
 */
#include "core/tests/check.h"

#include "split/uri.h"

#include <limits.h>
#include <string.h>

static const char *const within_limits[] = {
    "f1|a{1020}",
    "^(|x)(x*)*f(1|2){1,2}(x{0}){2}x*",
    "((((((((((((((((((((((((((((((((f1))))))))))))))))))))))))))))))))",
    "f|(a|b)(c){3}x{1006}",
    "f|a*b+c{2,}d{2,5}e{0}x{1004}",
    "f|[]a]{2}[^]a]{2}[[:alpha:]+]{2}[a[]{2}[[.].]+]{2}[+:]{2}x{941}",
    "f|\\.{3}\\(x{1012}",
    "f|(a|){4}b",
    "f|(a*b{0,2}){4}c",
    "f|(|a|b){4}c",
    "f|[+:]{2}[a:]{2}[[:alpha:]]{2}x{980}",
    "b(a*){4}",
    "(a{2}){9}",
    "[a]! %&'! %&'! %&'! %&'! %&'! %&'! %&'! %&'",
};

static const char *const past_a_limit[] = {
    "f1|a{1021}",
    "(a{99}){99,}",
    "f1{18446744073709551617}",
    "^(|x)(x*)*f(1|2){1,2}(x{0}){2}x*$",
    "(^|$){30}f1",
    "(((((((((((((((((((((((((((((((((f1)))))))))))))))))))))))))))))))))",
    "f|(a|b)(c){3}x{1007}",
    "f|a*b+c{2,}d{2,5}e{0}x{1005}",
    "f|\\.{3}\\(x{1013}",
    "f|(a|){4}b$",
    "f|(a*b{0,2}){4}c$",
    "f|(|a|b){4}c$",
    "f|[]a]{2}[^]a]{2}[[:alpha:]+]{2}[a[]{2}[[.].]+]{2}[+:]{2}x{942}",
    "f|[+:]{2}[a:]{2}[[:alpha:]]{2}x{981}",
    "[[a]b{1024}a]",
    "(a*){4}",
    "a{2000}",
};

static mxr_pattern portable;

static mxr_status check(const char *pattern) {
    return mxr_check_pattern(pattern, pattern, &portable, NULL);
}

/** musl and macOS take no count above 255, and the patterns of the largest size have one. */
static bool has_count_past_the_system(const char *pattern) {
    const char *last = strrchr(pattern, '{');
    return last && strtol(last + 1, NULL, 10) > RE_DUP_MAX;
}

static void check_spelling(const char *pattern, const char *expected) {
    CHECK_OK(check(pattern));
    CHECK(strcmp(portable.text, expected) == 0);
}

int main(void) {
    for (size_t i = 0; i < sizeof within_limits / sizeof *within_limits; i++)
        CHECK_STATUS(check(within_limits[i]),
                     has_count_past_the_system(within_limits[i]) ? MXR_OUT_OF_RANGE : MXR_OK);
    for (size_t i = 0; i < sizeof past_a_limit / sizeof *past_a_limit; i++)
        CHECK_STATUS(check(past_a_limit[i]), MXR_OUT_OF_RANGE);

    char plain[MXR_SPLIT_MAX_PATTERN_SIZE + 2] = {0};
    CHECK_OK(check(memset(plain, 'a', MXR_SPLIT_MAX_PATTERN_SIZE)));
    CHECK_STATUS(check(memset(plain, 'a', MXR_SPLIT_MAX_PATTERN_SIZE + 1)), MXR_OUT_OF_RANGE);

    static const char *const nothing_to_repeat[] = {"*a", "a|+b", "({2})", "^*a"};
    for (size_t i = 0; i < sizeof nothing_to_repeat / sizeof *nothing_to_repeat; i++)
        CHECK_STATUS(check(nothing_to_repeat[i]), MXR_SYNTAX);
    check_spelling("f[[.a.]-[.c.][=x=]]+", "f[a-cx]+");
    check_spelling("[[.-.][.ab.][:a:]][.a.]", "[[.-.][.ab.][:a:]][.a.]");
}

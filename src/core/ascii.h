/**
 * \file
 * \brief Names that match in any letter case, whatever the locale.
 *
 * The C library's case folding follows the locale, and in Turkish `I` and `i` are no pair.
 */
#ifndef MXREF_CORE_ASCII_H
#define MXREF_CORE_ASCII_H

#include <stdbool.h>

/** \brief Folds A to Z, and no other byte. */
static inline int mxr_ascii_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/** \brief Tells whether two strings differ at most in the case of those letters. */
static inline bool mxr_same_name(const char *a, const char *b) {
    for (; mxr_ascii_lower(*a) == mxr_ascii_lower(*b); a++, b++)
        if (!*a) return true;
    return false;
}

#endif

/**
 * \file
 * \brief Quoting a user's text in a message.
 *
 * A field that fails is often one that looks right, such as a number with the minus sign U+2212.
 * The user can search for it only if it is quoted as typed. But a message goes to a terminal, which
 * obeys control codes, so each character is decoded, and any that would not show becomes `?`.
 */
#include "core/text.h"

#include <stdint.h>

/** \brief Decodes one character of UTF-8 and gives its size, or 0 if the bytes are not one. */
static size_t decode(const uint8_t *bytes, size_t size, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (length > size || bytes[0] >> 6 == 2 || bytes[0] > 0xf4) return 0;
    *code = length == 1 ? bytes[0] : bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2) return 0;
        *code = *code << 6 | (bytes[i] & 0x3fu);
    }
    /* UTF-8 forbids surrogates, and a longer encoding than the code needs. */
    bool is_surrogate = *code >> 11 == 0xd800 >> 11;
    return *code < least[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

/** Rules out control codes, characters of no width, and those that change the direction of text. */
static bool shows(uint32_t code) {
    static const uint32_t hidden[][2] = {{0, 0x1f},        {0x7f, 0x9f},     {0x200b, 0x200f},
                                         {0x2028, 0x202e}, {0x2060, 0x2069}, {0xfeff, 0xfeff}};
    for (size_t i = 0; i < sizeof hidden / sizeof *hidden; i++)
        if (code >= hidden[i][0] && code <= hidden[i][1]) return false;
    return true;
}

/** The excerpt ends between two characters, so it is UTF-8 whatever the bytes were. */
mxr_excerpt mxr_excerpt_of(const void *bytes, size_t size) {
    mxr_excerpt excerpt = {""};
    const uint8_t *text = bytes;
    for (size_t at = 0, used = 0; at < size;) {
        uint32_t code;
        size_t length = decode(text + at, size - at, &code);
        bool is_kept = length && shows(code);
        size_t needed = is_kept ? length : 1;
        if (used + needed >= sizeof excerpt.text) break;
        memcpy(excerpt.text + used, is_kept ? (const char *)text + at : "?", needed);
        used += needed;
        at += length ? length : 1;
    }
    return excerpt;
}

/**
 * \file
 * \brief Which patterns are safe to hand to `regcomp`.
 *
 * The C library has no budget, and a short pattern can cost it minutes or gigabytes in three ways.
 * It writes repetitions out, as in `(a{9999}){9999}`. It backtracks for `\1`. And it copies its
 * automaton for each way of passing an anchor without taking a byte, so thirty of `(^|$)` fill
 * 220 MB. One pass over the pattern finds all three, by measuring what would be built.
 *
 * Most mistakes of syntax are harmless, and left for `regcomp` to name.
 */
#include "split/uri.h"

#include <mxref/input_split.h>

#include "core/fail.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

/** The cost of a piece of a pattern, with its repetitions written out. */
typedef struct cost {
    uint64_t size;     /**< Its bytes. */
    uint64_t voids;    /**< Its ways of taking no byte; see #MXR_SPLIT_MAX_PATTERN_VOIDS. */
    bool may_be_empty; /**< Whether it matches the empty text. */
} cost;

/** A place in a pattern. */
typedef struct cursor {
    const char *item; /**< The whole item, for messages. */
    const char *at;   /**< The next byte. */
    unsigned depth;   /**< The groups that are open. */
    mxr_error *error; /**< May be NULL. */
} cursor;

/** Checked after each step, so that no product can wrap. */
static mxr_status check_limits(const cursor *in, cost piece) {
    if (piece.size <= MXR_SPLIT_MAX_PATTERN_SIZE && piece.voids <= MXR_SPLIT_MAX_PATTERN_VOIDS &&
        in->depth <= MXR_SPLIT_MAX_PATTERN_DEPTH)
        return MXR_OK;
    return mxr_fail(in->error, MXR_OUT_OF_RANGE,
                    "%s: with its repetitions written out, a pattern has at most %u bytes, %u "
                    "nested groups, and %u anchors or choices that can match nothing",
                    in->item, MXR_SPLIT_MAX_PATTERN_SIZE, MXR_SPLIT_MAX_PATTERN_DEPTH,
                    MXR_SPLIT_MAX_PATTERN_VOIDS);
}

/** \brief Passes the rest of a bracket expression. A `]` that comes first is a member. */
static const char *skip_bracket(const char *at) {
    at += *at == '^';
    for (const char *first = at; *at && (*at != ']' || at == first); at++) {
        if (*at != '[' || strspn(at + 1, ":.=") == 0) continue;
        const char *end = strstr(at + 2, (char[]){at[1], ']', '\0'});
        if (end) at = end + 1;
    }
    return at + (*at == ']');
}

static mxr_status measure_choices(cursor *in, cost *whole);

/** POSIX defines `\` only before a special character. The C library takes `\d` for a `d`. */
static mxr_status measure_atom(cursor *in, cost *atom) {
    const char *start = in->at++;
    if (*start == '(') {
        in->depth++;
        MXR_TRY(measure_choices(in, atom));
        in->depth--;
        in->at += *in->at == ')';
        atom->size += 2;
        return MXR_OK;
    }
    if (*start == '[') in->at = skip_bracket(in->at);
    if (*start == '\\' && strspn(in->at++, "[](){}*+|^$\\.-_ ,") == 0)
        return mxr_fail(in->error, MXR_SYNTAX,
                        "%s: no such file, and in a pattern \\ only makes a special character "
                        "plain; for \\d write [0-9]",
                        in->item);
    bool is_anchor = *start == '^' || *start == '$';
    *atom = (cost){(uint64_t)(in->at - start), is_anchor, is_anchor};
    return MXR_OK;
}

/** \brief Reads a count, or gives `absent`. One past the limit stands for all that are larger. */
static uint64_t read_count(cursor *in, uint64_t absent) {
    size_t length = strspn(in->at, "0123456789");
    unsigned long long count = length ? strtoull(in->at, NULL, 10) : absent;
    in->at += length;
    return count > MXR_SPLIT_MAX_PATTERN_SIZE ? MXR_SPLIT_MAX_PATTERN_SIZE + 1 : count;
}

/** `x+` is built as `xx*`, and `x{2,}` as `xxx*`. Even `x{0}` is built once. */
static mxr_status measure_repetition(cursor *in, cost *piece) {
    char mark = *in->at++;
    uint64_t least = mark == '+', copies = least + 1;
    if (mark == '{') {
        bool has_count = mxr_is_digit(*in->at);
        copies = least = read_count(in, 0);
        if (*in->at == ',') {
            in->at++;
            copies = read_count(in, least + 1);
        }
        if (!has_count || *in->at++ != '}')
            return mxr_fail(in->error, MXR_SYNTAX,
                            "%s: no such file, and in a pattern { starts a count such as {2,5}; "
                            "for a choice write (a|b)",
                            in->item);
        copies += copies == 0;
    }
    *piece = (cost){piece->size * copies + 1, (piece->voids + piece->may_be_empty) * copies,
                    piece->may_be_empty || least == 0};
    return check_limits(in, *piece);
}

/** \brief Measures the alternatives of a group or of the whole. */
static mxr_status measure_choices(cursor *in, cost *whole) {
    *whole = (cost){0};
    for (bool choice_may_be_empty = true;;) {
        MXR_TRY(check_limits(in, *whole));
        if (!*in->at || *in->at == '|' || *in->at == ')') {
            whole->voids += choice_may_be_empty;
            whole->may_be_empty |= choice_may_be_empty;
            if (*in->at != '|') return check_limits(in, *whole);
            in->at++;
            whole->size++;
            choice_may_be_empty = true;
            continue;
        }
        cost piece;
        MXR_TRY(measure_atom(in, &piece));
        while (strspn(in->at, "*+{") > 0)
            MXR_TRY(measure_repetition(in, &piece));
        whole->size += piece.size;
        whole->voids += piece.voids;
        choice_may_be_empty &= piece.may_be_empty;
    }
}

/** \meets{URI-PATTERN} */
mxr_status mxr_check_pattern(const char *item, const char *pattern, mxr_error *error) {
    cursor in = {item, pattern, 0, error};
    MXR_TRY(measure_choices(&in, &(cost){0}));
    if (!*in.at) return MXR_OK;
    return mxr_fail(error, MXR_SYNTAX, "%s: no such file, and in a pattern ) closes a group", item);
}

/**
 * \file
 * \brief Decimal text to the nearest float, or to an exact integer.
 *
 * `strtod` rounds correctly, but it takes its decimal mark from the locale, and accepts hex and
 * `nan(...)`. So the grammar is checked here, and the number is brought to a form with no mark at
 * all: **digits times a power of ten**. `-012.50e1` becomes -125 and 10^0. Every locale reads that
 * form alike, and whether the number is whole can be seen from the exponent's sign.
 *
 * Most numbers in real files are short enough to need no `strtod`; see nearest_double_fast().
 */
#include "sources/csv_number.h"

#include "core/fail.h"
#include "core/text.h"
#include "sources/elements.h"

#include <mxref/image_record.h>

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/** Past this, a written exponent overflows or underflows whatever digits a field can hold. */
#define EXPONENT_CAP 100000

/** The powers of ten that a double holds exactly. */
static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/** A number as digits times a power of ten. Zero has no digits. */
typedef struct decimal {
    bool negative; /**< The sign, which zero keeps too. */
    int count;     /**< The number of digits. Neither the first nor the last is 0. */
    int exponent;  /**< The power of ten. */
    /** The digits, with room after them to write the exponent. */
    char digits[MXR_CSV_MAX_NUMBER_SIZE + sizeof "e-2147483648"];
} decimal;

/** Passes a run of digits, adds those that matter to the number, and says how many it passed. */
static int scan_digits(mxr_span *text, decimal *number) {
    const char *start = text->begin, *at = start;
    int count = number->count;
    for (; at < text->end && mxr_is_digit(*at); at++)
        if (count > 0 || *at != '0') number->digits[count++] = *at;
    number->count = count;
    text->begin = at;
    return (int)(at - start);
}

static bool accept(mxr_span *text, char byte) {
    if (text->begin == text->end || *text->begin != byte) return false;
    text->begin++;
    return true;
}

static bool scan_sign(mxr_span *text) {
    return !accept(text, '+') && accept(text, '-');
}

static bool scan_exponent(mxr_span *text, decimal *number) {
    bool negative = scan_sign(text);
    const char *start = text->begin;
    int magnitude = 0;
    for (; text->begin < text->end && mxr_is_digit(*text->begin); text->begin++)
        if (magnitude < EXPONENT_CAP) magnitude = 10 * magnitude + (*text->begin - '0');
    number->exponent += negative ? -magnitude : magnitude;
    return text->begin > start;
}

static bool scan_decimal(mxr_span text, mxr_decimal_mark mark, decimal *number) {
    number->negative = scan_sign(&text);
    number->count = 0;
    int whole = scan_digits(&text, number), fraction = 0;
    if ((mark != MXR_DECIMAL_COMMA && accept(&text, '.')) ||
        (mark != MXR_DECIMAL_POINT && accept(&text, ',')))
        fraction = scan_digits(&text, number);
    if (whole + fraction == 0) return false;

    number->exponent = -fraction;
    if ((accept(&text, 'e') || accept(&text, 'E')) && !scan_exponent(&text, number)) return false;
    for (; number->count > 0 && number->digits[number->count - 1] == '0'; number->count--)
        number->exponent++;
    if (number->count == 0) number->exponent = 0;
    return text.begin == text.end;
}

/**
 * To an English spreadsheet `1,234` is a thousand times what it is to a German one. A point is in
 * the same doubt only beside semicolons or decimal commas, which the countries that group with
 * points write. The field is known to be a number, which leaves little to test.
 *
 * \meets{CSV-DECIMAL-MARK}
 */
static bool may_group_thousands(mxr_span field, const mxr_csv_context *context) {
    field = mxr_span_unsigned(field);
    ptrdiff_t whole = field.end - field.begin - 4;
    if (context->mark != MXR_DECIMAL_EITHER || whole < 1 || whole > 3) return false;
    char mark = field.begin[whole];
    return (mark == ',' || (mark == '.' && context->point_may_group)) && *field.begin != '0' &&
           mxr_is_digit(field.end[-3]) && mxr_is_digit(field.end[-2]);
}

/** The first `length` digits, followed by zeros if there are fewer. Up to 19 cannot overflow. */
static uint64_t leading_digits(const decimal *number, int length) {
    uint64_t value = 0;
    for (int i = 0; i < length; i++)
        value = 10 * value + (uint64_t)(i < number->count ? number->digits[i] - '0' : 0);
    return value;
}

/**
 * A double holds any 15 digits exactly, and every power of ten up to 10^22 = 2^22 * 5^22, since
 * 5^22 < 2^53. IEEE 754 rounds a product or a quotient of exact operands correctly, so one such
 * step gives the nearest double (Clinger, 1990), unless the processor works in a wider format.
 */
static bool nearest_double_fast(const decimal *number, double *magnitude) {
    if (FLT_EVAL_METHOD > 1 || number->count > 15 || abs(number->exponent) > 22) return false;
    double digits = (double)leading_digits(number, number->count);
    double power = powers[abs(number->exponent)];
    *magnitude = number->exponent < 0 ? digits / power : digits * power;
    return true;
}

static const char *spelled_out(decimal *number) {
    char *end = number->digits + number->count;
    snprintf(end, sizeof number->digits - (size_t)number->count, "%se%d", number->count ? "" : "0",
             number->exponent);
    return number->digits;
}

static double nearest_double(decimal *number) {
    double magnitude;
    return nearest_double_fast(number, &magnitude) ? magnitude : strtod(spelled_out(number), NULL);
}

/**
 * Rounding to a double and then to a float errs in one case only: when the first step lands exactly
 * halfway between two floats, and the second no longer knows from which side. Halfway means that
 * the 29 bits which a float lacks are a one and then zeros.
 */
static bool is_halfway(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits % (1u << 29) == 1u << 28;
}

static float nearest_float(decimal *number) {
    double magnitude;
    if (nearest_double_fast(number, &magnitude) && !is_halfway(magnitude)) return (float)magnitude;
    return strtof(spelled_out(number), NULL);
}

static mxr_status store_float(decimal *number, const mxr_csv_context *context, void *array,
                              size_t position, mxr_error *cause) {
    double magnitude =
        context->dtype == MXR_FLOAT32 ? (double)nearest_float(number) : nearest_double(number);
    if (isinf(magnitude)) return mxr_fail(cause, MXR_OUT_OF_RANGE, "is too large for its type");
    if (context->is_label) {
        double exact = nearest_double(number);
        if (exact > MXR_IMAGE_MAX_SAFE_LABEL && exact != magnitude)
            return mxr_fail(cause, MXR_OUT_OF_RANGE,
                            "is a label that float32 cannot hold; use an int64 or float64 label");
    }
    mxr_store_real(array, context->dtype, position, number->negative ? -magnitude : magnitude);
    return MXR_OK;
}

static mxr_status store_integer(const decimal *number, mxr_dtype dtype, void *array,
                                size_t position, mxr_error *cause) {
    int whole_digits = number->count + number->exponent;
    if (whole_digits > 19 || !mxr_store_whole(array, dtype, position, number->negative,
                                              leading_digits(number, whole_digits)))
        return mxr_fail(cause, MXR_OUT_OF_RANGE, "is outside the range of its type");
    return number->exponent < 0 ? mxr_fail(cause, MXR_SYNTAX, "is not a whole number") : MXR_OK;
}

static bool scan_special(mxr_span field, double *value) {
    bool negative = scan_sign(&field);
    if (mxr_span_is_word(field, "nan"))
        *value = NAN;
    else if (mxr_span_is_word(field, "inf") || mxr_span_is_word(field, "infinity"))
        *value = negative ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

/** \meets{CSV-NUMBER} */
mxr_status mxr_csv_store_number(mxr_span field, const mxr_csv_context *context, void *array,
                                size_t position, mxr_error *cause) {
    if (field.end - field.begin > MXR_CSV_MAX_NUMBER_SIZE)
        return mxr_fail(cause, MXR_OUT_OF_RANGE, "is longer than %d bytes",
                        MXR_CSV_MAX_NUMBER_SIZE);

    decimal number;
    if (!scan_decimal(field, context->mark, &number)) {
        double special;
        if (!mxr_dtype_is_float(context->dtype) || !scan_special(field, &special))
            return mxr_fail(cause, MXR_SYNTAX, "is not a number");
        mxr_store_real(array, context->dtype, position, special);
        return MXR_OK;
    }
    if (may_group_thousands(field, context))
        return mxr_fail(cause, MXR_SYNTAX,
                        "may be a fraction or a group of thousands; set the decimal mark, or save "
                        "the file without digit grouping");
    return mxr_dtype_is_float(context->dtype)
               ? store_float(&number, context, array, position, cause)
               : store_integer(&number, context->dtype, array, position, cause);
}

static inline const char *add_digits(const char *at, const char *end, uint64_t *digits) {
    for (; at < end && mxr_is_digit(*at); at++)
        *digits = 10 * *digits + (uint64_t)(*at - '0');
    return at;
}

/**
 * Programs write `-12.5` and then the separator. Such a field is cut out and converted in one pass,
 * by the exact division of nearest_double_fast(). Whatever could need one of the rules above ends
 * the run. The sign is applied without a branch, since in real data it is as good as random.
 */
size_t mxr_csv_store_plain(mxr_csv_fields *fields, const mxr_csv_context *context, void *array,
                           size_t first, size_t count) {
    static const double signs[] = {1, -1};
    const char separator = fields->separator, *end = fields->rest.end;
    const mxr_dtype dtype = context->dtype;
    if (FLT_EVAL_METHOD > 1 || separator == ' ' || context->is_label) return first;
    bool allows_point = context->mark != MXR_DECIMAL_COMMA && !context->point_may_group;

    size_t position = first;
    for (; position < count && fields->rest.begin < end; position++) {
        bool negative = *fields->rest.begin == '-';
        uint64_t digits = 0;
        const char *start = fields->rest.begin + negative, *at = add_digits(start, end, &digits);
        ptrdiff_t whole = at - start, fraction = 0;
        if (allows_point && at < end && *at == '.') {
            at = add_digits(at + 1, end, &digits);
            fraction = at - start - whole - 1;
        }
        if (whole == 0 || whole + fraction > 15 || (at < end && *at != separator)) break;
        if (mxr_dtype_is_float(dtype)) {
            double magnitude = (double)(int64_t)digits / powers[fraction];
            if (is_halfway(magnitude)) break;
            mxr_store_real(array, dtype, position, signs[negative] * magnitude);
        } else if (fraction || !mxr_store_whole(array, dtype, position, negative, digits)) {
            break;
        }
        fields->rest.begin = at < end ? at + 1 : end;
    }
    return position;
}

/**
 * \file
 * \brief Cutting a CSV line into fields, and telling a caption from a row.
 *
 * CSV readers usually learn a file's dialect from the first lines that they are given. A worker's
 * part starts somewhere in the middle, and under a shuffle it hops between files. So **each line
 * must be cut alone**, or the rows would depend on the number of workers.
 *
 * That is possible because the fields are numbers. No number holds a semicolon, a bar or a tab, so
 * whichever of them a line has is its separator, and only a line with none is left to the comma.
 * `1,5;2` is thus two fields, and `1,5,2` is three.
 */
#include "sources/csv_fields.h"

#include "core/text.h"

#include <string.h>

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static const char *find(mxr_span text, char byte) {
    return memchr(text.begin, byte, (size_t)(text.end - text.begin));
}

static mxr_span trim_end(mxr_span text) {
    while (text.begin < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

static mxr_span trim(mxr_span text) {
    while (text.begin < text.end && is_blank(*text.begin))
        text.begin++;
    return trim_end(text);
}

static bool comma_touches(mxr_span line, char byte) {
    for (const char *at = line.begin + 1; at < line.end; at++)
        if ((at[-1] == ',' && at[0] == byte) || (at[-1] == byte && at[0] == ',')) return true;
    return false;
}

/** A tab beside a comma only lines up the columns. A comma beside a quote is no decimal mark. */
static char separator_of(mxr_span line, mxr_decimal_mark mark) {
    if (find(line, ';')) return ';';
    if (find(line, '|')) return '|';
    if (find(line, '\t') && !comma_touches(line, '\t')) return '\t';
    return find(line, ',') && (mark != MXR_DECIMAL_COMMA || comma_touches(line, '"')) ? ',' : ' ';
}

/**
 * A byte-order mark is dropped from any line, since files get joined with `cat`. A leading tab is
 * kept: it may close an empty first field, and without it the row would shift.
 *
 * \meets{CSV-FIELDS}
 */
mxr_csv_fields mxr_csv_fields_of(mxr_blob line, mxr_decimal_mark mark) {
    mxr_span text = {line.data, (const char *)line.data + line.size};
    text.begin += mxr_byte_order_mark_size(line.data, line.size);
    while (text.begin < text.end && *text.begin == ' ')
        text.begin++;
    text = trim_end(text);
    return (mxr_csv_fields){text, separator_of(text, mark)};
}

mxr_span mxr_csv_take_field(mxr_csv_fields *fields) {
    const char separator = fields->separator, twin = (char)(separator == ' ' ? '\t' : separator);
    const char *at = fields->rest.begin, *end = fields->rest.end;
    for (bool quoted = false; at < end && (quoted || (*at != separator && *at != twin)); at++)
        quoted ^= *at == '"';

    mxr_span field = trim((mxr_span){fields->rest.begin, at});
    fields->rest.begin = at < end ? at + 1 : end;
    if (separator == ' ') fields->rest = trim(fields->rest);

    if (field.end - field.begin >= 2 && *field.begin == '"' && field.end[-1] == '"')
        return trim((mxr_span){field.begin + 1, field.end - 1});
    return field;
}

/** \meets{CSV-EMPTY} */
size_t mxr_csv_count_fields(mxr_csv_fields fields) {
    size_t count = 0;
    for (size_t number = 1; fields.rest.begin < fields.rest.end; number++) {
        mxr_span field = mxr_csv_take_field(&fields);
        if (field.begin < field.end) count = number;
    }
    return count;
}

bool mxr_csv_has_comma_in_field(mxr_csv_fields fields) {
    if (fields.separator != ',') return find(fields.rest, ',');
    if (!find(fields.rest, '"')) return false;
    while (fields.rest.begin < fields.rest.end)
        if (find(mxr_csv_take_field(&fields), ',')) return true;
    return false;
}

bool mxr_span_is_word(mxr_span text, const char *word) {
    if ((size_t)(text.end - text.begin) != strlen(word)) return false;
    for (; *word; word++, text.begin++)
        if (mxr_ascii_lower(*text.begin) != *word) return false;
    return true;
}

/** In UTF-8, the signs that stand before numbers, such as currencies, start with C2, E2 or EF. */
static bool starts_letter(char byte) {
    unsigned char code = (unsigned char)mxr_ascii_lower(byte);
    return (code >= 'a' && code <= 'z') || (code > 0xc2 && code != 0xe2 && code != 0xef);
}

/** Each language has its own words for `#DIV/0!` and `#NAME?`, but they keep these signs. */
static bool is_spreadsheet_error(mxr_span field) {
    return field.begin < field.end && *field.begin == '#' &&
           (field.end[-1] == '!' || field.end[-1] == '?');
}

/**
 * This is far wider than the grammar of a number, on purpose. `$5`, `1O` and `NA` are values that
 * we cannot read, and a first row made of them must fail, not vanish as if it were a header.
 */
static bool looks_like_value(mxr_span field) {
    static const char *const words[] = {"nan",  "inf",  "infinity", "na",    "n/a", "#n/a",
                                        "null", "none", "true",     "false", "?",   "#nv",
                                        "<na>", "\\n",  "nan(ind)", ".",     NULL};
    if (is_spreadsheet_error(field) || mxr_span_is_word(field, "-")) return true;
    for (const char *const *word = words; *word; word++)
        if (mxr_span_is_word(mxr_span_unsigned(field), *word)) return true;
    for (const char *at = field.begin; at < field.end; at++) {
        if (mxr_is_digit(*at)) return true;
        if (starts_letter(*at)) break;
    }
    return false;
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && mxr_is_digit(*at))
        at++;
    return at;
}

/** MNIST's columns are named `1x1` to `28x28`. With a 0 in front, it would be hexadecimal. */
static bool names_pixel(mxr_span field) {
    const char *x = skip_digits(field.begin, field.end);
    return x > field.begin && *field.begin != '0' && field.end - x > 1 && *x == 'x' &&
           skip_digits(x + 1, field.end) == field.end;
}

/** \meets{CSV-CAPTION} */
bool mxr_csv_is_caption(mxr_csv_fields fields, size_t width) {
    if (find(fields.rest, '\0')) return false;
    /* The space tells a comment from a spreadsheet's #DIV/0!. */
    if (fields.rest.end - fields.rest.begin > 1 && memcmp(fields.rest.begin, "# ", 2) == 0)
        return true;
    size_t count = mxr_csv_count_fields(fields);
    bool has_several = count > 1;
    /* In "Table 1 of 2" the spaces part words, not columns. */
    if (fields.separator == ' ' && count != width) count = 1;
    for (; count > 0; count--) {
        mxr_span field = mxr_csv_take_field(&fields);
        if (looks_like_value(field) && !(has_several && names_pixel(field))) return false;
    }
    return true;
}

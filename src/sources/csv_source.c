/**
 * \file
 * \brief Rows from lines of numbers.
 *
 * Where the rows begin is decided at the top of a file, which this worker may never be given. So
 * whenever the file changes, it is opened a second time and read as far as its first row. A line's
 * number needs a second reading too, and is worked out only for the final error.
 *
 * The invariant: **whether a line is a row depends only on its file**, never on the part or the
 * order in which it was reached. In `x,y` `1,2` `x,y` `3,4`, the first line is a header and the
 * third is an error, also for the worker whose part begins with the third.
 */
#include "batch/loader.h"
#include "core/fail.h"
#include "core/text.h"
#include "sources/csv_fields.h"
#include "sources/csv_number.h"

#include <inttypes.h>
#include <string.h>

/** A run of columns that goes into one half of a row. */
typedef struct columns {
    void *array;     /**< Where the values go. */
    size_t count;    /**< How many there are. */
    mxr_dtype dtype; /**< Their type. */
    bool is_label;   /**< Which half that is. */
} columns;

/** What a line of some split has to hold. */
typedef struct line_plan {
    columns runs[2];       /**< From left to right. The second may be empty. */
    mxr_decimal_mark mark; /**< The caller's choice. */
} line_plan;

/** What the first lines of a file say about the rest. */
typedef struct file_top {
    uint64_t heading; /**< A line that starts before this offset is a heading, or above one. */
    uint64_t body;    /**< A line that starts before this offset is skipped. */
    char separator;   /**< That of the first row; 0 if none was found. */
} file_top;

/** One of the source's two splits. */
typedef struct input {
    mxr_input_split *split; /**< The lines. */
    uint32_t header_lines;  /**< The caller's choice. */
    const char *path;       /**< The split's own string for its current file, or NULL. */
    file_top top;           /**< Of that file. */
    uint64_t gaps;          /**< The empty rows of this pass that may stand for missing values. */
    mxr_record_location last_gap; /**< The latest of them. */
} input;

/** The loader's copy of a source. */
typedef struct csv_state {
    mxr_csv_source source; /**< As it was given. */
    input data, labels;    /**< Its splits. */
    bool may_have_slipped; /**< Whether a pair of this pass had unequal gaps above it. */
} csv_state;

static size_t width_of(const line_plan *plan) {
    return plan->runs[0].count + plan->runs[1].count;
}

static mxr_status wrong_width(mxr_csv_fields line, const line_plan *plan, mxr_error *cause) {
    size_t count = mxr_csv_count_fields(line);
    bool may_be_fraction = line.separator == ',' && count == 2 && width_of(plan) == 1;
    return mxr_fail(cause, MXR_SYNTAX, "%zu fields, where a row has %zu%s", count, width_of(plan),
                    may_be_fraction ? "; for a decimal comma, set the decimal mark" : "");
}

static void explain_field(mxr_span field, size_t number, mxr_error *cause) {
    size_t size = (size_t)(field.end - field.begin);
    bool has_nul = memchr(field.begin, '\0', size);
    mxr_describe(cause, cause->status, "field %zu, \"%s\", %s%s", number,
                 mxr_excerpt_of(field.begin, size).text, cause->message,
                 has_nul ? "; if the file is UTF-16, save it as UTF-8" : "");
}

/** \meets{CSV-ROW} */
static mxr_status parse_line(mxr_csv_fields line, const line_plan *plan, mxr_error *cause) {
    mxr_csv_fields fields = line;
    size_t before = 0;
    bool point_may_group = line.separator == ';' || mxr_csv_has_comma_in_field(line);
    for (const columns *run = plan->runs; run < plan->runs + 2; before += run++->count) {
        mxr_csv_context context = {run->dtype, run->is_label, plan->mark, point_may_group};
        for (size_t i = 0; i < run->count; i++) {
            i = mxr_csv_store_plain(&fields, &context, run->array, i, run->count);
            if (i == run->count) break;
            mxr_span field = mxr_csv_take_field(&fields);
            size_t number = before + i + 1;
            mxr_status status = mxr_csv_store_number(field, &context, run->array, i, cause);
            if (status == MXR_OK) continue;
            if (mxr_csv_count_fields(line) < number) return wrong_width(line, plan, cause);
            explain_field(field, number, cause);
            return status;
        }
    }
    return mxr_csv_count_fields(fields) == 0 ? MXR_OK : wrong_width(line, plan, cause);
}

/** Wherever lines are counted, a byte-order mark must not make an empty first line count. */
static mxr_status next_counted_line(mxr_input_split *file, mxr_blob *record, mxr_error *error) {
    do
        MXR_TRY(mxr_input_split_next_record(file, record, error));
    while (record->size == mxr_byte_order_mark_size(record->data, record->size));
    return MXR_OK;
}

static mxr_status skip_lines(mxr_input_split *file, uint32_t count, mxr_error *error) {
    for (mxr_blob record; count > 0; count--)
        MXR_TRY(next_counted_line(file, &record, error));
    return MXR_OK;
}

/**
 * \brief Reads on to the first row, and notes it in `top`. Without one, `top` is left alone.
 *
 * Captions are skipped only above a row, or a file of class names, `cat` `dog` `cat`, would be all
 * header and load as no rows without complaint. `Table 1` may be a title or a bad row of two
 * columns; it is a title if the rows turn out to have another separator.
 *
 * \meets{CSV-CAPTION}
 */
static mxr_status find_first_row(mxr_input_split *file, const line_plan *plan, file_top *top,
                                 mxr_error *error) {
    uint64_t heading = top->heading;
    for (int i = 0; i < MXR_CSV_MAX_HEAD_LINES; i++) {
        mxr_blob record;
        MXR_TRY(next_counted_line(file, &record, error));
        mxr_csv_fields line = mxr_csv_fields_of(record, plan->mark);
        if (mxr_csv_count_fields(line) == 0) continue;
        uint64_t offset = mxr_input_split_location(file).offset;
        if (!mxr_csv_is_caption(line, width_of(plan)) && (!top->separator || line.separator != ' '))
            *top = (file_top){heading, offset, line.separator};
        if (!mxr_csv_is_caption(line, 0)) break;
        heading = offset;
    }
    return MXR_OK;
}

/** \meets{CSV-HEADER} */
static mxr_status read_top(input *in, const line_plan *plan, mxr_error *error) {
    mxr_input_split *file;
    MXR_TRY(mxr_input_split_create_for_file(in->split, &file, error));
    file_top top = {.heading = UINT64_MAX, .body = UINT64_MAX};
    mxr_status status = skip_lines(file, in->header_lines, error);
    if (status == MXR_OK) {
        top.heading = top.body = in->header_lines ? mxr_input_split_location(file).offset + 1 : 0;
        status = find_first_row(file, plan, &top, error);
    }
    mxr_input_split_destroy(file);
    if (status != MXR_OK && status != MXR_END) return status;
    in->path = mxr_input_split_location(in->split).path;
    in->top = top;
    return MXR_OK;
}

static mxr_status fail_at_line(const mxr_input_split *split, mxr_status status, const char *cause,
                               mxr_error *error) {
    uint64_t line;
    MXR_TRY(mxr_input_split_line_number(split, &line, error));
    return mxr_fail(error, status, "%s: line %" PRIu64 ": %s", mxr_input_split_location(split).path,
                    line, cause);
}

static bool allows_decimal_comma(char separator) {
    return separator == ';' || separator == '|' || separator == '\t';
}

/**
 * In a file with tabs, `3,7` is no row of two values: it is 3.7, and a cell is missing. If that is
 * the first row, only a later one can show it.
 */
static mxr_status check_separator(const file_top *top, mxr_csv_fields line, mxr_error *cause) {
    if (line.separator == ',' && allows_decimal_comma(top->separator))
        return mxr_fail(cause, MXR_SYNTAX,
                        "it lacks the separator of the file's first row, so fields are missing");
    if (top->separator == ',' && allows_decimal_comma(line.separator))
        return mxr_fail(cause, MXR_SYNTAX,
                        "the file's first row lacks this line's separator, so it may lack fields");
    return MXR_OK;
}

/** An empty row that shows its cells, as `,,` does, may be an example whose values are missing. */
static void note_gap(input *in, mxr_blob record, mxr_csv_fields line, mxr_record_location place) {
    bool shows_cells = line.rest.begin < line.rest.end || memchr(record.data, '\t', record.size);
    if (!shows_cells || place.offset < in->top.heading) return;
    in->gaps++;
    in->last_gap = place;
}

static mxr_status read_row(input *in, const line_plan *plan, mxr_error *error) {
    for (;;) {
        mxr_blob record;
        MXR_TRY(mxr_input_split_next_record(in->split, &record, error));
        mxr_record_location place = mxr_input_split_location(in->split);
        if (place.path != in->path) MXR_TRY(read_top(in, plan, error));
        bool in_body = place.offset >= in->top.body;

        /* Below `"1,5",2`, the line `3,4` is two fields, whatever the decimal mark. */
        bool commas_part = in_body && in->top.separator == ',';
        mxr_csv_fields line =
            mxr_csv_fields_of(record, commas_part ? MXR_DECIMAL_POINT : plan->mark);
        mxr_error cause;
        mxr_status status = check_separator(&in->top, line, &cause);
        if (status == MXR_OK) status = parse_line(line, plan, &cause);
        /* Only an empty line fits a width of 0, and that is no row either. */
        if (status == MXR_OK && in_body && width_of(plan) > 0) return MXR_OK;
        bool is_empty = mxr_csv_count_fields(line) == 0;
        if (is_empty) note_gap(in, record, line, place);
        if (is_empty || !in_body) continue;

        if (place.offset == in->top.body || !in->top.separator)
            mxr_describe(
                &cause, status,
                "%s; if the line is a header, set header_lines, which counts no blank line",
                cause.message);
        return fail_at_line(in->split, status, cause.message, error);
    }
}

/**
 * Nothing in two files ties a label to its example but their position. Unequal lengths are the sign
 * that the two have slipped, so a surplus on either side is an error. An empty row may stand for a
 * missing value, and one in each file would cancel out; so those must be at the same places.
 *
 * \meets{CSV-LABELS}
 */
static mxr_status read_pair(csv_state *csv, columns data, columns label, mxr_error *error) {
    const mxr_csv_source *source = &csv->source;
    mxr_status first = read_row(&csv->data, &(line_plan){{data}, source->decimal_mark}, error);
    if (first != MXR_OK && first != MXR_END) return first;
    mxr_status second = read_row(&csv->labels, &(line_plan){{label}, source->decimal_mark}, error);
    if (first == MXR_OK && second == MXR_END)
        return fail_at_line(source->split, MXR_CORRUPT, "the labels end before this row", error);
    if (first == MXR_END && second == MXR_OK)
        return fail_at_line(source->label_split, MXR_CORRUPT, "the data ends before this label",
                            error);
    if (second != MXR_OK && second != MXR_END) return second;
    if (second == MXR_OK && csv->data.gaps != csv->labels.gaps) csv->may_have_slipped = true;
    if (!csv->may_have_slipped || !csv->data.gaps || !csv->labels.gaps) return second;
    mxr_record_location one = csv->data.last_gap, other = csv->labels.last_gap;
    return mxr_fail(error, MXR_CORRUPT,
                    "%s (offset %" PRIu64 ") and %s (offset %" PRIu64
                    ") have empty rows at different places, so labels may have slipped",
                    one.path, one.offset, other.path, other.offset);
}

static mxr_status next(void *state, const mxr_row_layout *layout, mxr_row *row, mxr_error *error) {
    csv_state *csv = state;
    const mxr_csv_source *source = &csv->source;
    columns data = {row->data, layout->data.count, layout->data.dtype, false};
    columns label = {row->label, layout->label.count, layout->label.dtype, true};
    if (source->label_split) return read_pair(csv, data, label, error);

    line_plan plan = {{data}, source->decimal_mark};
    if (source->label_columns == MXR_CSV_LABELS_FIRST) plan.runs[0] = label, plan.runs[1] = data;
    if (source->label_columns == MXR_CSV_LABELS_LAST) plan.runs[1] = label;
    return read_row(&csv->data, &plan, error);
}

static mxr_status start_again(void *state, mxr_error *error) {
    (void)error;
    csv_state *csv = state;
    mxr_input_split_before_first(csv->data.split);
    if (csv->labels.split) mxr_input_split_before_first(csv->labels.split);
    csv->data.gaps = csv->labels.gaps = 0;
    csv->may_have_slipped = false;
    return MXR_OK;
}

static mxr_status check(const void *state, mxr_error *error) {
    const mxr_csv_source *source = &((const csv_state *)state)->source;
    const mxr_input_split *data = source->split, *labels = source->label_split;
    if (!data || mxr_input_split_type(data) != MXR_SPLIT_TEXT ||
        (labels && mxr_input_split_type(labels) != MXR_SPLIT_TEXT))
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "CSV needs a text split");
    if ((unsigned)source->label_columns > MXR_CSV_LABELS_LAST ||
        (unsigned)source->decimal_mark > MXR_DECIMAL_COMMA)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "unknown label columns or decimal mark");
    if (!labels) return MXR_OK;

    if (source->label_columns != MXR_CSV_LABELS_APART)
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "labels come from columns or from a second split, not from both");
    if (labels == data || !mxr_input_split_is_sequential(data) ||
        !mxr_input_split_is_sequential(labels))
        return mxr_fail(
            error, MXR_INVALID_ARGUMENT,
            "data and labels can be paired only from two splits that are read whole and "
            "in order; to partition or shuffle, put the labels in the data's lines");
    return MXR_OK;
}

mxr_status mxr_batch_loader_create_from_csv(const mxr_batch_config *config,
                                            const mxr_csv_source *source, mxr_batch_loader **loader,
                                            mxr_error *error) {
    static const mxr_source_kind kind = {
        .state_size = sizeof(csv_state), .check = check, .next = next, .rewind = start_again};
    csv_state state = {
        *source, .data = {.split = source->split, .header_lines = source->header_lines},
        .labels = {.split = source->label_split, .header_lines = source->header_lines}};
    return mxr_batch_loader_assemble(config, &source->format, &kind, &state, loader, error);
}

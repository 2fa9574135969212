/**
 * \file
 * \brief `extract`: a RecordIO file becomes a folder of files, and a list that packs them again.
 *
 * A file is named by the position of its record and by one of three fixed extensions. No byte of
 * the data becomes part of a path, so none can lead out of the folder or onto another record.
 *
 * Labels are written with as many digits as bring back the same float32, not with `im2rec`'s six
 * decimals. That is why packing the folder again gives the same bytes.
 */
#include "cli.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/** An extraction under way. */
typedef struct extractor {
    cli_job *job;      /**< The options. */
    cli_output output; /**< The new folder. */
    cli_keys ids;      /**< Those of the rows, by which `pack` will tell them apart. */
    bool has_headers;  /**< Whether records are split into a row and a payload. */
    uint64_t records;  /**< How many have been written. */
    uint64_t inexact;  /**< How many of their headers hold more than a row can say. */
    uint64_t unlisted; /**< How many lacked the header that the others have, and so got no row. */
} extractor;

/** Above 2^24 a list must spell a label exactly; below, the shortest faithful form reads best. */
static void write_label(FILE *list, float label) {
    char text[64];
    snprintf(text, sizeof text, "%.0f", label);
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG && (float)strtod(text, NULL) != label;)
        snprintf(text, sizeof text, "%.*g", digits++, label);
    fprintf(list, "\t%s", text);
}

static bool row_says_all(const mxr_image_record *image, mxr_blob record, uint64_t id) {
    static const char zeros[sizeof(float)];
    const char *scalar = (const char *)record.data + sizeof image->flag;
    return image->id == id && image->id2 == 0 &&
           (image->flag == 0 || (image->flag > 1 && memcmp(scalar, zeros, sizeof zeros) == 0));
}

static mxr_status write_record(void *context, const mxr_pack_place *place, mxr_blob record,
                               mxr_error *error) {
    extractor *state = context;
    mxr_image_record image = {.payload = record};
    bool lacks_header =
        state->has_headers && mxr_image_record_unpack(record, &image, NULL) != MXR_OK;

    char name[32];
    const char *extension = mxr_pack_image_extension(image.payload);
    snprintf(name, sizeof name, "%0*" PRIu64 ".%s", EXTRACTED_DIGITS, state->records++,
             extension ? extension : "bin");
    TRY(output_file(&state->output, name, image.payload, error));

    if (lacks_header) {
        state->unlisted++;
        return MXR_OK;
    }
    FILE *list = state->output.text;
    if (state->has_headers) {
        /* `pack` makes the id the key, and it is by key that training finds a record. */
        uint64_t id = place->has_key && place->key >= 0 ? (uint64_t)place->key : image.id;
        state->inexact += !row_says_all(&image, record, id);
        TRY(keys_add(&state->ids, (int64_t)id, state->ids.count + 1, error));
        fprintf(list, "%" PRIu64, id);
        for (size_t i = 0; i < image.num_labels; i++)
            write_label(list, mxr_image_record_label(&image, i));
        fputc('\t', list);
    }
    if (fprintf(list, "%s\n", name) >= 0) return MXR_OK;
    return fail_system(error, "write", state->output.target[0]);
}

static mxr_status stop_at_loss(void *context, const mxr_pack_finding *finding, mxr_error *error) {
    const extractor *state = context;
    if (!mxr_pack_cause_loses_bytes(finding->cause) && finding->cause != MXR_CAUSE_BAD_ENTRY)
        return MXR_OK;
    return fail(error, finding->cause == MXR_CAUSE_TRUNCATED ? MXR_TRUNCATED : MXR_CORRUPT,
                "%s: offset %" PRIu64 ": %s; 'mxref repair' saves the whole records",
                state->job->input, finding->place.offset, finding->message);
}

static mxr_status write_folder(extractor *state, const cli_input *input) {
    cli_job *job = state->job;
    TRY(output_begin(&state->output, OUTPUT_FOLDER, job,
                     (const char *[]){job->input, input->index_path, NULL}));
    TRY(mxr_pack_has_image_headers(&input->pack, &state->has_headers, &job->error));
    progress_start("extracting", input->size);
    return mxr_pack_scan(&input->pack, &(mxr_pack_visitor){state, write_record, stop_at_loss},
                         &job->error);
}

static void warn_of_repacking(extractor *state) {
    if (state->inexact)
        warn("the list cannot say all that is in %" PRIu64 " header%s (an id2, an id that is not "
             "the key, or how labels are stored), so packing it will give other bytes",
             state->inexact, plural(state->inexact));
    if (state->unlisted)
        warn("the list leaves out %" PRIu64 " record%s with no image header, saved whole",
             state->unlisted, plural(state->unlisted));
    mxr_error repeat;
    if (keys_check(&state->ids, EXTRACTED_LIST, "lines", &repeat) != MXR_OK)
        warn("%s; for a list that can be packed, first run 'mxref index'", repeat.message);
}

static mxr_status extract(cli_job *job, const cli_input *input) {
    TRY(require_sound_index(job, input));
    extractor state = {.job = job};
    mxr_status status = output_finish(&state.output, write_folder(&state, input), &job->error);
    if (status == MXR_OK) {
        report_written(job, &state.output, state.records);
        warn_of_repacking(&state);
    }
    free(state.ids.at);
    return status;
}

mxr_status run_extract(cli_job *job) {
    return with_input(job, extract);
}

/**
 * \file
 * \brief `cat` and `plan`: what the workers of a job would read.
 *
 * Both open the very split that training code would open, so what they show is no estimate. Parts
 * are cut by bytes and not by records; where records differ in size, workers get different numbers
 * of steps, and a job that exchanges gradients at each step then waits for ever.
 */
#include "cli.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

/** The pieces of a bare `--shuffle`. */
#define DEFAULT_SHUFFLE_PARTS 64

static bool is_named_rec(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".rec") == 0;
}

/**
 * Read as text, RecordIO gives itself away: the first byte of the magic is LF, so the first line
 * starts at offset 1 with the other three. The name speaks for a file whose start is damaged.
 */
static mxr_status guess_type(mxr_split_config config, mxr_split_type *type, mxr_error *error) {
    if (is_named_rec(config.uri)) {
        *type = MXR_SPLIT_RECORDIO;
        return MXR_OK;
    }
    config.part_index = 0;
    config.num_parts = 1;
    mxr_input_split *split;
    TRY(mxr_input_split_create(&config, &split, error));
    mxr_blob line;
    mxr_status status = mxr_input_split_next_record(split, &line, error);
    if (status == MXR_OK) {
        mxr_record_location first = mxr_input_split_location(split);
        if ((first.offset == 1 && line.size >= 3 && memcmp(line.data, "\x23\xd7\xce", 3) == 0) ||
            is_named_rec(first.path))
            *type = MXR_SPLIT_RECORDIO;
    }
    mxr_input_split_destroy(split);
    return status == MXR_END ? MXR_OK : status;
}

static mxr_status open_split(cli_job *job, mxr_input_split **split) {
    const char *const *given = job->text;
    const int64_t *value = job->value;
    bool shuffled = given[OPTION_SHUFFLE] || given[OPTION_SHUFFLE_PARTS];
    if (!shuffled && (given[OPTION_SEED] || given[OPTION_EPOCH] || given[OPTION_STDLIB]))
        return fail(&job->error, MXR_INVALID_ARGUMENT,
                    "--seed, --epoch and --stdlib need --shuffle or --shuffle-parts");

    mxr_split_config config = {.uri = job->input,
                               .type = (mxr_split_type)value[OPTION_TYPE],
                               .part_index = (uint32_t)value[OPTION_PART],
                               .num_parts = given[OPTION_PARTS] ? (uint32_t)value[OPTION_PARTS] : 1,
                               .recurse = given[OPTION_RECURSE],
                               .join = (mxr_recordio_join)value[OPTION_JOIN],
                               .source = watched_source()};
    mxr_shuffle_config shuffle = {
        given[OPTION_SHUFFLE_PARTS] ? (uint32_t)value[OPTION_SHUFFLE_PARTS] : DEFAULT_SHUFFLE_PARTS,
        value[OPTION_SEED], (mxr_stdlib)value[OPTION_STDLIB]};
    int64_t passes =
        given[OPTION_PART] || !given[OPTION_PARTS] ? value[OPTION_EPOCH] : value[OPTION_PARTS];
    if (passes * value[OPTION_SHUFFLE_PARTS] > CLI_MAX_PIECES)
        return fail(&job->error, MXR_INVALID_ARGUMENT,
                    "too many shuffle parts: the workers or epochs may have %d pieces in all",
                    CLI_MAX_PIECES);

    if (given[OPTION_INDEX]) {
        if (given[OPTION_SHUFFLE_PARTS] || (given[OPTION_TYPE] && config.type == MXR_SPLIT_TEXT))
            return fail(&job->error, MXR_INVALID_ARGUMENT,
                        "--index goes with neither --shuffle-parts nor --type text");
        config.type = MXR_SPLIT_INDEXED_RECORDIO;
        config.index =
            (mxr_split_index_config){given[OPTION_INDEX], shuffled, shuffle.seed, shuffle.stdlib};
        return mxr_input_split_create(&config, split, &job->error);
    }
    if (!given[OPTION_TYPE]) TRY(guess_type(config, &config.type, &job->error));
    if (shuffled) return mxr_input_split_shuffle_create(&config, &shuffle, split, &job->error);
    return mxr_input_split_create(&config, split, &job->error);
}

/** How `cat` prints. */
typedef struct printer {
    cli_format format;           /**< Unless `--json` is given. */
    bool to_terminal;            /**< Whether bytes must be escaped. */
    mxr_recordio_writer *writer; /**< For #FORMAT_RECORDIO. */
} printer;

static void print_hex(mxr_blob record) {
    for (size_t i = 0; i < record.size; i++) {
        unsigned byte = ((const unsigned char *)record.data)[i];
        putchar_unlocked("0123456789abcdef"[byte >> 4]);
        putchar_unlocked("0123456789abcdef"[byte & 15]);
    }
}

/** Hex needs no quoting, so a record of any size is printed without a copy. */
static void print_json(mxr_record_location location, mxr_blob record, bool is_text) {
    json_t *head = json_pack("{s:o, s:I, s:I, s:o*}", "file", text_json(location.path), "offset",
                             (json_int_t)location.offset, "size", (json_int_t)record.size, "text",
                             is_text ? json_stringn(record.data, record.size) : NULL);
    putchar('{');
    json_dumpf(head, stdout, JSON_ENSURE_ASCII | JSON_EMBED);
    if (!json_object_get(head, "text")) {
        fputs(", \"hex\": \"", stdout);
        print_hex(record);
        putchar('"');
    }
    puts("}");
    json_decref(head);
}

static mxr_status print_record(cli_job *job, const printer *out, mxr_record_location location,
                               mxr_blob record, bool is_text) {
    if (out->writer)
        return mxr_recordio_writer_write(out->writer, record.data, record.size, &job->error);
    if (job->text[OPTION_JSON]) {
        print_json(location, record, is_text);
    } else {
        if (out->format == FORMAT_HEX)
            print_hex(record);
        else if (out->to_terminal)
            write_escaped(stdout, record.data, record.size);
        else
            fwrite(record.data, 1, record.size, stdout);
        if (out->format != FORMAT_RAW || out->to_terminal) putchar('\n');
    }
    return ferror(stdout) ? fail_system(&job->error, "write", "standard output") : MXR_OK;
}

static mxr_status print_part(cli_job *job, const printer *out, mxr_input_split *split) {
    for (int64_t epoch = 0; epoch < job->value[OPTION_EPOCH]; epoch++)
        mxr_input_split_before_first(split);
    uint64_t parts = job->text[OPTION_PARTS] ? (uint64_t)job->value[OPTION_PARTS] : 1;
    if (!out->to_terminal) progress_start("reading", mxr_input_split_total_size(split) / parts);

    bool is_text = mxr_input_split_type(split) == MXR_SPLIT_TEXT;
    mxr_blob record;
    mxr_status status;
    while ((status = mxr_input_split_next_record(split, &record, &job->error)) == MXR_OK)
        TRY(print_record(job, out, mxr_input_split_location(split), record, is_text));
    return status == MXR_END ? MXR_OK : status;
}

static mxr_status print_entry(cli_job *job, const printer *out, const mxr_record_index *index) {
    int64_t key = job->value[OPTION_KEY];
    uint64_t offset;
    TRY(mxr_record_index_find(index, key, &offset, &job->error));
    mxr_recordio_config config = reader_config(job);
    mxr_recordio_reader *reader;
    TRY(mxr_recordio_reader_open(job->input, &config, &reader, &job->error));
    size_t size;
    mxr_blob record;
    /* Measuring first makes an offset at the end of the file a fault, not a clean end. */
    mxr_status status =
        mxr_record_index_read(index, key, reader, NULL, 0, &size, NULL, &job->error);
    if (status == MXR_OK) status = mxr_recordio_reader_seek(reader, offset, &job->error);
    if (status == MXR_OK) status = mxr_recordio_reader_next(reader, &record, &job->error);
    if (status == MXR_OK)
        status = print_record(job, out, (mxr_record_location){job->input, offset}, record, false);
    mxr_recordio_reader_destroy(reader);
    return status;
}

static mxr_status print_key(cli_job *job, const printer *out) {
    for (int option = OPTION_TYPE; option < OPTION_KEY; option++)
        if (job->text[option])
            return fail(&job->error, MXR_INVALID_ARGUMENT,
                        "--key reads one record of one file, and takes no option of a split");
    char beside[PATH_MAX];
    TRY(index_beside(job->input, beside, &job->error));
    mxr_record_index *index;
    TRY(mxr_record_index_load(job->text[OPTION_INDEX] ? job->text[OPTION_INDEX] : beside, NULL,
                              NULL, &index, &job->error));
    mxr_status status = print_entry(job, out, index);
    mxr_record_index_destroy(index);
    return status;
}

mxr_status run_cat(cli_job *job) {
    const char *const *given = job->text;
    if (!given[OPTION_PART] != !given[OPTION_PARTS])
        return fail(&job->error, MXR_INVALID_ARGUMENT, "--part and --parts go together");
    if (given[OPTION_JSON] && given[OPTION_FORMAT])
        return fail(&job->error, MXR_INVALID_ARGUMENT, "give --json or --format, not both");

    printer out = {(cli_format)job->value[OPTION_FORMAT], .to_terminal = isatty(STDOUT_FILENO)};
    if (given[OPTION_KEY] && !given[OPTION_FORMAT]) out.format = FORMAT_RAW;
    if (out.format == FORMAT_RECORDIO) {
        if (out.to_terminal)
            return fail(&job->error, MXR_INVALID_ARGUMENT, "RecordIO is not for a terminal");
        TRY(frame_stream(stdout, "standard output", &out.writer, &job->error));
    }
    mxr_input_split *split = NULL;
    mxr_status status = given[OPTION_KEY] ? print_key(job, &out) : open_split(job, &split);
    if (split) status = print_part(job, &out, split);
    mxr_input_split_destroy(split);
    if (!out.writer) return status;
    /* The records before a fault are printed in this format as in the others. */
    mxr_status closed = mxr_recordio_writer_close(out.writer, status ? NULL : &job->error);
    return status ? status : closed;
}

/** What one worker gets. */
typedef struct share {
    uint64_t records; /**< How many records. */
    uint64_t bytes;   /**< Their sizes together. */
} share;

static mxr_status measure_share(mxr_input_split *split, share *measured, mxr_error *error) {
    mxr_blob record;
    mxr_status status;
    while ((status = mxr_input_split_next_record(split, &record, error)) == MXR_OK) {
        measured->records++;
        measured->bytes += record.size;
    }
    return status == MXR_END ? MXR_OK : status;
}

static mxr_status plan(cli_job *job, mxr_input_split *split) {
    uint32_t parts = (uint32_t)job->value[OPTION_PARTS];
    uint64_t batch = job->text[OPTION_BATCH_SIZE] ? (uint64_t)job->value[OPTION_BATCH_SIZE] : 1;
    uint64_t records = 0, fewest = UINT64_MAX, most = 0;
    progress_start("reading", mxr_input_split_total_size(split));

    say(job, "%6s %12s %12s %15s", "part", "records", "steps", "bytes");
    for (uint32_t part = 0; part < parts; part++) {
        share got = {0};
        TRY(mxr_input_split_reset_partition(split, part, parts, &job->error));
        TRY(measure_share(split, &got, &job->error));
        uint64_t steps = (got.records + batch - 1) / batch;
        records += got.records;
        if (steps < fewest) fewest = steps;
        if (steps > most) most = steps;
        say(job, "%6" PRIu32 " %12" PRIu64 " %12" PRIu64 " %15" PRIu64, part, got.records, steps,
            got.bytes);
        stream_item(job, "parts",
                    json_pack("{s:I, s:I, s:I, s:I}", "part", (json_int_t)part, "records",
                              (json_int_t)got.records, "steps", (json_int_t)steps, "bytes",
                              (json_int_t)got.bytes));
    }

    set_count(job, "records", records);
    set_count(job, "min_steps", fewest);
    set_count(job, "max_steps", most);
    json_object_set_new(job->result, "even", json_boolean(fewest == most));
    if (fewest == most)
        say(job, "even: every worker takes %" PRIu64 " step%s", most, plural(most));
    else
        say(job,
            "uneven: %" PRIu64 " to %" PRIu64 " steps; workers that meet at every step will hang",
            fewest, most);
    return MXR_OK;
}

mxr_status run_plan(cli_job *job) {
    mxr_input_split *split;
    TRY(open_split(job, &split));
    mxr_status status = plan(job, split);
    mxr_input_split_destroy(split);
    return status;
}

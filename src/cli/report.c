/**
 * \file
 * \brief Everything that the command tells a person or a program.
 *
 * Messages quote file names and lines of data, and those may hold a terminal's control codes. So a
 * line is formatted first and escaped as a whole: no caller can forget an argument. JSON is written
 * in ASCII for the same reason.
 *
 * A result is one JSON object, but its list of findings or parts may be longer than memory. That
 * list is therefore printed first, item by item, and the other members follow when they are known.
 */
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/** Room for a message and two paths. */
#define LINE_CAPACITY (MXR_ERROR_MESSAGE_CAPACITY + 2 * PATH_MAX)

/** The name of the list that stream_item() has opened, or NULL. */
static const char *open_list;

void describe(mxr_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

mxr_status fail_system(mxr_error *error, const char *verb, const char *path) {
    return fail(error, MXR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

void write_escaped(FILE *stream, const char *bytes, size_t size) {
    for (const char *end = bytes + size; bytes < end;) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, bytes, (size_t)(end - bytes), &(mbstate_t){0});
        if (character == L'\t' || iswprint((wint_t)character)) {
            fwrite(bytes, 1, length, stream);
            bytes += length;
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)*bytes++);
        }
    }
}

__attribute__((format(printf, 3, 0))) static void
print_line(FILE *stream, const char *prefix, const char *format, va_list arguments) {
    char line[LINE_CAPACITY];
    vsnprintf(line, sizeof line, format, arguments);
    progress_clear();
    fputs(prefix, stream);
    write_escaped(stream, line, strlen(line));
    fputc('\n', stream);
}

void say(const cli_job *job, const char *format, ...) {
    if (job->text[OPTION_JSON]) return;
    va_list arguments;
    va_start(arguments, format);
    print_line(stdout, "", format, arguments);
    va_end(arguments);
}

void warn(const char *format, ...) {
    /* Where both streams go to one place, the warning belongs after what led to it. */
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    print_line(stderr, "mxref: ", format, arguments);
    va_end(arguments);
}

const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

json_t *text_json(const char *text) {
    json_t *string = json_string(text);
    if (string) return string;

    char *escaped = NULL;
    size_t size;
    FILE *stream = open_memstream(&escaped, &size);
    if (!stream) return json_null();
    write_escaped(stream, text, strlen(text));
    fclose(stream);
    string = json_string(escaped);
    free(escaped);
    return string ? string : json_null();
}

void set_count(cli_job *job, const char *name, uint64_t count) {
    json_object_set_new(job->result, name, json_integer((json_int_t)count));
}

void stream_item(cli_job *job, const char *list, json_t *item) {
    if (job->text[OPTION_JSON]) {
        progress_clear();
        /* The comma leads, so that every line is complete before the meter is drawn again. */
        if (open_list)
            fputs(", ", stdout);
        else
            printf("{\"%s\": [\n  ", list);
        open_list = list;
        json_dumpf(item, stdout, JSON_ENSURE_ASCII);
        putchar('\n');
    }
    json_decref(item);
}

void finish_result(cli_job *job) {
    if (!job->text[OPTION_JSON] || json_object_size(job->result) == 0) return;
    if (open_list) json_object_del(job->result, open_list);
    fputs(open_list ? "], " : "{", stdout);
    json_dumpf(job->result, stdout, JSON_ENSURE_ASCII | JSON_EMBED);
    puts("}");
}

mxr_status report_finding(void *context, const mxr_pack_finding *finding, mxr_error *error) {
    (void)error;
    cli_job *job = context;
    const mxr_pack_place *place = &finding->place;
    const char *cause = mxr_pack_cause_name(finding->cause);
    bool lost = mxr_pack_cause_loses_bytes(finding->cause);

    char key[32] = "", loss[96] = "";
    if (place->has_key) snprintf(key, sizeof key, "key %" PRId64 ", ", place->key);
    if (lost)
        snprintf(loss, sizeof loss, "; lost %" PRIu64 " byte%s, from %" PRIu64 " up to %" PRIu64,
                 place->end - place->offset, plural(place->end - place->offset), place->offset,
                 place->end);
    say(job, "%s: %soffset %" PRIu64 ": %s: %s%s", job->input, key, place->offset, cause,
        finding->message, loss);
    stream_item(job, "findings",
                json_pack("{s:s, s:o, s:I, s:I, s:b, s:o}", "cause", cause, "key",
                          place->has_key ? json_integer(place->key) : json_null(), "offset",
                          (json_int_t)place->offset, "end", (json_int_t)place->end, "lost", lost,
                          "message", text_json(finding->message)));
    return MXR_OK;
}

void report_written(cli_job *job, const cli_output *output, uint64_t records) {
    bool pair = output->kind == OUTPUT_PACK;
    set_count(job, "records", records);
    json_object_set_new(job->result, "output", text_json(output->target[0]));
    if (pair) json_object_set_new(job->result, "index", text_json(output->target[1]));
    say(job, "wrote %s%s%s: %" PRIu64 " record%s", output->target[0], pair ? " and " : "",
        pair ? output->target[1] : "", records, plural(records));
}

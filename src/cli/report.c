/**
 * \file
 * \brief Everything that the command tells a person.
 *
 * Messages quote file names and lines of data, and those may hold a terminal's control codes. So a
 * line is formatted first and escaped as a whole: no caller can forget an argument.
 */
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/** Room for a message and two paths. */
#define LINE_CAPACITY (MXR_ERROR_MESSAGE_CAPACITY + 2 * PATH_MAX)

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

void print_hex(mxr_blob bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned byte = ((const unsigned char *)bytes.data)[i];
        putchar_unlocked("0123456789abcdef"[byte >> 4]);
        putchar_unlocked("0123456789abcdef"[byte & 15]);
    }
}

/** The line starts with file, key and offset, as a reader's message about the same record does. */
void report_fault(const cli_job *job, const char *cause, const mxr_pack_place *place, bool is_lost,
                  const char *message) {
    char key[32] = "", loss[96] = "";
    if (place->has_key) snprintf(key, sizeof key, "key %" PRId64 ", ", place->key);
    if (is_lost)
        snprintf(loss, sizeof loss, "; lost %" PRIu64 " byte%s, from %" PRIu64 " up to %" PRIu64,
                 place->end - place->offset, plural(place->end - place->offset), place->offset,
                 place->end);
    say(job, "%s: %soffset %" PRIu64 ": %s: %s%s", job->input, key, place->offset, cause, message,
        loss);
    begin_item(job);
    set_text(job, "cause", cause);
    set_number(job, "key", place->has_key, place->key);
    set_count(job, "offset", place->offset);
    set_count(job, "end", place->end);
    set_flag(job, "lost", is_lost);
    set_text(job, "message", message);
    end_item();
}

mxr_status report_finding(void *job, const mxr_pack_finding *finding, mxr_error *error) {
    (void)error;
    report_fault(job, mxr_pack_cause_name(finding->cause), &finding->place,
                 mxr_pack_cause_loses_bytes(finding->cause), finding->message);
    return MXR_OK;
}

void report_written(const cli_job *job, const cli_file *file, uint64_t records) {
    const char *index = file->kind == OUTPUT_PACK ? file[1].target : NULL;
    set_count(job, "records", records);
    set_text(job, "output", file->target);
    if (index) set_text(job, "index", index);
    say(job, "wrote %s%s%s: %" PRIu64 " record%s", file->target, index ? " and " : "",
        index ? index : "", records, plural(records));
}

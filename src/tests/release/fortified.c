/**
 * \file
 * \brief Lets Debian's Jansson, libjpeg and libpng, which were built for glibc, link with musl.
 *
 * They call glibc's fortified variants of a few functions. Each variant here drops the extra
 * arguments and calls the plain function. Only `make cross-check` links this file.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-unused-parameters,clang-diagnostic-unused-*) */
void *__memcpy_chk(void *to, const void *from, size_t size, size_t room) {
    return memcpy(to, from, size);
}

char *__strncpy_chk(char *to, const char *from, size_t size, size_t room) {
    return strncpy(to, from, size);
}

void __longjmp_chk(jmp_buf target, int value) {
    longjmp(target, value);
}

int __vsnprintf_chk(char *to, size_t size, int level, size_t room, const char *format,
                    va_list arguments) {
    return vsnprintf(to, size, format, arguments);
}

int __snprintf_chk(char *to, size_t size, int level, size_t room, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(to, size, format, arguments);
    va_end(arguments);
    return length;
}

int __fprintf_chk(FILE *stream, int level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(stream, format, arguments);
    va_end(arguments);
    return length;
}
/* NOLINTEND(bugprone-reserved-identifier,misc-unused-parameters,clang-diagnostic-unused-*) */

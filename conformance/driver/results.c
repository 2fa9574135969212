/**
 * \file
 * \brief From the results of library calls to JSON.
 *
 * JSON has no bytes, no 64-bit integers and no NaN. The protocol spells each as a string, so that
 * a driver in any language can use its standard parser.
 */
#include "driver.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *add_list(json_t *object, const char *key) {
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

/** A refused allocation gives NULL and needs no report here: the budget has noted the shortage. */
json_t *hex_json(const void *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    const uint8_t *byte = bytes;
    char *hex = mxr_allocate(&metered_allocator, size, 2, NULL);
    if (!hex) return NULL;
    for (size_t i = 0; i < size; i++) {
        hex[2 * i] = digits[byte[i] / 16];
        hex[2 * i + 1] = digits[byte[i] % 16];
    }
    json_t *string = json_stringn_nocheck(hex, 2 * size);
    mxr_release(&metered_allocator, hex);
    return string;
}

json_t *size_json(uint64_t size) {
    return json_sprintf("%" PRIu64, size);
}

json_t *int64_json(int64_t number) {
    return json_sprintf("%" PRId64, number);
}

json_t *real_json(double number) {
    if (isnan(number)) return json_string("nan");
    if (isinf(number)) return json_string(number > 0 ? "inf" : "-inf");
    return json_real(number);
}

json_t *shape_json(const mxr_shape *shape) {
    json_t *extents = json_array();
    for (size_t axis = 0; axis < mxr_shape_ndim(shape); axis++)
        json_array_append_new(extents, json_integer(mxr_shape_data(shape)[axis]));
    return extents;
}

json_t *extents_json(const mxr_tensor_shape *shape, size_t count) {
    json_t *list = json_array();
    for (size_t axis = 0; axis < count; axis++)
        json_array_append_new(list, json_integer(mxr_tensor_shape_extent(shape, axis)));
    return list;
}

json_t *text_json(const char *text) {
    json_t *string = json_string(text);
    if (string) return string;
    char *ascii = strdup(text);
    for (char *byte = ascii; byte && *byte; byte++)
        if (*byte & 0x80) *byte = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

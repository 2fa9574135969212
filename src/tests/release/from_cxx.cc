/**
 * \file
 * \brief The headers' macros, which compiling a header alone does not expand, used from C++.
 */
#include <mxref/mxref.h>

MXR_STATIC_ARRAY(triple, float, 3);

int main() {
    triple values;
    triple_fill(&values, 1);
    float value = 0;
    const mxr_shape shape = MXR_SHAPE_INIT(2, 3);
    uint64_t size = 0;
    const bool works = triple_get(&values, 2, &value, nullptr) == MXR_OK && value == 1 &&
                       mxr_shape_size(&shape, &size, nullptr) == MXR_OK && size == 6;
    return works ? 0 : 1;
}

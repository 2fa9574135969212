/**
 * \file
 * \brief What a C++ programmer would write in place of each job of classes_mxref.c.
 */
#include "classes.h"

#include <jpeglib.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <sstream>
#include <vector>

namespace {

std::vector<uint32_t> counting(uint32_t count, uint32_t first) {
    std::vector<uint32_t> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

/** Keeps the compiler from dropping work whose result is never read. */
void use(const void *memory) {
    asm volatile("" : : "r"(memory) : "memory");
}

tally copy_shapes(const char * /* file */, const char *rank) {
    const std::vector<uint32_t> shape = counting(number_in(rank), 2);
    tally seen{};
    for (; seen.count < STEPS / 8; seen.count++) {
        const std::vector<uint32_t> copy(shape.begin(), shape.end());
        use(copy.data());
        seen.sum += std::accumulate(copy.begin(), copy.end(), uint64_t{1}, std::multiplies<>());
    }
    return seen;
}

tally spell_shapes(const char * /* file */, const char *rank) {
    std::vector<uint32_t> shape = counting(number_in(rank), 2);
    tally seen{};
    for (; seen.count < STEPS / 256; seen.count++, seen.sum += shape.size()) {
        std::stringstream text;
        for (const uint32_t extent : shape)
            text << ',' << extent;
        shape.clear();
        for (uint32_t extent = 0; text.ignore() >> extent;)
            shape.push_back(extent);
    }
    return seen;
}

tally shuffle(const char * /* file */, const char *length) {
    std::vector<uint32_t> values = counting(number_in(length), 0);
    std::mt19937 generator(0); // NOLINT(cert-msc*): both sides must draw the same order.
    tally seen{};
    for (; seen.count < STEPS / 2; seen.count += values.size(), seen.sum += values[0])
        std::shuffle(values.begin(), values.end(), generator);
    return seen;
}

tally batch_arrays(const char * /* file */, const char *row_size) {
    const size_t size = number_in(row_size);
    const std::vector<uint8_t> data(rows_of(number_in(row_size)) * size, 1);
    std::vector<uint8_t> batch(BATCH_SIZE * size);
    tally seen{};
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        for (size_t first = 0; first < data.size(); first += batch.size()) {
            memcpy(batch.data(), &data[first], batch.size());
            touch(&seen, batch.data());
        }
    }
    return seen;
}

tally pool(const char * /* file */, const char *side_text) {
    const size_t side = number_in(side_text), pooled = (side - 3) / 2 + 1;
    float *input = ramp(side * side);
    std::vector<float> output(pooled * pooled);
    tally seen{};
    for (; seen.count < 4 * uint64_t{STEPS}; seen.count += side * side) {
        for (size_t y = 0; y < pooled; y++) {
            for (size_t x = 0; x < pooled; x++) {
                const float *row = input + 2 * (y * side + x);
                float best = *row;
                for (int down = 0; down < 3; down++, row += side)
                    best = std::max({best, row[0], row[1], row[2]});
                output[y * pooled + x] = best;
            }
        }
        use(output.data());
        seen.sum += static_cast<uint64_t>(output.back());
    }
    free(input);
    return seen;
}

tally decode(const char *file, const char *repeats) {
    static unsigned char bytes[MAX_FILE_SIZE];
    const size_t size = read_file(file, bytes);
    tally seen{};
    while (seen.count < number_in(repeats)) {
        jpeg_error_mgr errors{};
        jpeg_decompress_struct jpeg{};
        jpeg.err = jpeg_std_error(&errors);
        jpeg_create_decompress(&jpeg);
        jpeg_mem_src(&jpeg, bytes, size);
        jpeg_read_header(&jpeg, TRUE);
        jpeg_start_decompress(&jpeg);
        const size_t stride = size_t{jpeg.output_width} * 3;
        std::vector<unsigned char> pixels(stride * jpeg.output_height);
        for (JSAMPROW row = pixels.data(); jpeg.output_scanline < jpeg.output_height; row += stride)
            jpeg_read_scanlines(&jpeg, &row, 1);
        jpeg_destroy_decompress(&jpeg);
        touch(&seen, pixels.data());
    }
    return seen;
}

} // namespace

int main(int argc, char **argv) {
    static const job jobs[] = {{"shape", copy_shapes}, {"text", spell_shapes},
                               {"shuffle", shuffle},   {"arrays", batch_arrays},
                               {"pool", pool},         {"decode", decode}};
    return run_job(jobs, sizeof jobs / sizeof *jobs, argc, argv);
}

/**
 * \file
 * \brief The sizes and inputs of the benchmarks that work in memory, which both sides share.
 */
#ifndef MXREF_BENCH_CLASSES_H
#define MXREF_BENCH_CLASSES_H

#include "job.h"

enum {
    /** Each job is a share of this many steps, chosen so that it takes tens of milliseconds. */
    STEPS = 1 << 24,
    MAX_RANK = 16,
    BATCH_SIZE = 32,
    EPOCHS = 16,
    MAX_FILE_SIZE = 1 << 20
};

/** \brief Gives the rows of an array of some 16 MiB that holds whole batches. */
static inline uint32_t rows_of(uint32_t row_size) {
    return STEPS / row_size / BATCH_SIZE * BATCH_SIZE;
}

static inline void *zeros(size_t count, size_t size) {
    void *block = calloc(count, size);
    if (!block) exit(EXIT_FAILURE);
    return block;
}

static inline float *ramp(size_t count) {
    float *values = (float *)zeros(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(i % 251);
    return values;
}

static inline size_t read_file(const char *path, unsigned char bytes[MAX_FILE_SIZE]) {
    FILE *file = fopen(path, "rb");
    if (!file) exit(EXIT_FAILURE);
    size_t size = fread(bytes, 1, MAX_FILE_SIZE, file);
    fclose(file);
    return size;
}

#endif

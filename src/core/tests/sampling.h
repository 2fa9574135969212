/**
 * \file
 * \brief Seeded choices, and memory with fences, for the tests that try many cases.
 */
#ifndef MXREF_TESTS_SAMPLING_H
#define MXREF_TESTS_SAMPLING_H

#include "core/tests/check.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/** A linear congruential generator, so that every C library draws the same cases. */
static inline uint32_t draw(uint32_t low, uint32_t high) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return low + (uint32_t)(state >> 33) % (high - low + 1);
}

/**
 * Returns `size` bytes, a multiple of 64 KiB, between two pages that may not be touched. A stray
 * access thus faults under an emulator too, where valgrind cannot watch.
 */
static inline void *fenced_bytes(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    int zeros = open("/dev/zero", O_RDONLY);
    char *block = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE, zeros, 0);
    CHECK(block != MAP_FAILED && close(zeros) == 0);
    CHECK(mprotect(block + page, size, PROT_READ | PROT_WRITE) == 0);
    return block + page;
}

#endif

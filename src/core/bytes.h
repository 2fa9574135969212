/**
 * \file
 * \brief Little-endian words at any address.
 *
 * Upstream casts pointers, so its files follow the byte order of the host that wrote them; every
 * file in the wild is little-endian. Spelling the order out makes that true on every host, and
 * costs nothing: compilers turn each of these into one load or store.
 */
#ifndef MXREF_CORE_BYTES_H
#define MXREF_CORE_BYTES_H

#include <stdint.h>
#include <string.h>

/** \brief Reads 4 bytes, least significant first. */
static inline uint32_t mxr_load_u32(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/** \brief Reads 8 bytes, least significant first. */
static inline uint64_t mxr_load_u64(const uint8_t *bytes) {
    return mxr_load_u32(bytes) | (uint64_t)mxr_load_u32(bytes + 4) << 32;
}

/** \brief Reads an IEEE 754 single from the 4 bytes of its bit pattern. */
static inline float mxr_load_f32(const uint8_t *bytes) {
    uint32_t bits = mxr_load_u32(bytes);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/** \brief Writes what mxr_load_u32() reads. */
static inline void mxr_store_u32(uint8_t *bytes, uint32_t value) {
    bytes[0] = (uint8_t)value;
    bytes[1] = (uint8_t)(value >> 8);
    bytes[2] = (uint8_t)(value >> 16);
    bytes[3] = (uint8_t)(value >> 24);
}

/** \brief Writes what mxr_load_u64() reads. */
static inline void mxr_store_u64(uint8_t *bytes, uint64_t value) {
    mxr_store_u32(bytes, (uint32_t)value);
    mxr_store_u32(bytes + 4, (uint32_t)(value >> 32));
}

/** \brief Writes what mxr_load_f32() reads. */
static inline void mxr_store_f32(uint8_t *bytes, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    mxr_store_u32(bytes, bits);
}

#endif

/**
 * \file
 * \brief From a request to a split, and the CRC-32 that stands in for a long list of records.
 */
#include "records.h"

#include "core/bytes.h"

#include <unistd.h>

mxr_status read_join(const json_t *args, mxr_recordio_join *join, mxr_error *error) {
    static const char *const names[] = {[MXR_JOIN_DMLC] = "dmlc", [MXR_JOIN_AWS] = "aws", NULL};
    int choice = MXR_JOIN_DMLC;
    MXR_TRY(read_option(args, "join", names, &choice, error));
    *join = (mxr_recordio_join)choice;
    return MXR_OK;
}

mxr_status read_part(const json_t *value, const char *what, uint32_t *number, mxr_error *error) {
    uint64_t wide;
    MXR_TRY(read_u64(value, what, &wide, error));
    if (wide > UINT32_MAX) return mxr_fail(error, MXR_OUT_OF_RANGE, "%s is past 2^32 - 1", what);
    *number = (uint32_t)wide;
    return MXR_OK;
}

mxr_status read_partition(const json_t *args, mxr_split_config *config, mxr_error *error) {
    MXR_TRY(
        read_part(json_object_get(args, "part_index"), "part_index", &config->part_index, error));
    return read_part(json_object_get(args, "num_parts"), "num_parts", &config->num_parts, error);
}

/** An absent argument leaves its field alone, so the caller's initialiser holds the defaults. */
mxr_status read_shuffle(const json_t *args, mxr_shuffle_config *shuffle, mxr_error *error) {
    static const char *const names[] = {[MXR_STDLIB_LIBSTDCXX_11] = "libstdc++-11",
                                        [MXR_STDLIB_LIBSTDCXX_7] = "libstdc++-7",
                                        [MXR_STDLIB_LIBCXX] = "libc++",
                                        [MXR_STDLIB_LIBSTDCXX_4] = "libstdc++-4",
                                        NULL};
    const json_t *parts = json_object_get(args, "shuffle_parts");
    const json_t *seed = json_object_get(args, "seed");
    int choice = (int)shuffle->stdlib;
    if (parts) MXR_TRY(read_part(parts, "shuffle_parts", &shuffle->num_shuffle_parts, error));
    if (seed) MXR_TRY(read_integer(seed, "seed", INT64_MIN, INT64_MAX, &shuffle->seed, error));
    MXR_TRY(read_option(args, "stdlib", names, &choice, error));
    shuffle->stdlib = (mxr_stdlib)choice;
    return MXR_OK;
}

/**
 * The presence of `shuffle_parts` chooses the constructor. `seed` and `stdlib` are given to both
 * the shuffle and the index, since a split uses at most one of the two.
 */
mxr_status open_split(const json_t *args, mxr_input_split **split, mxr_error *error) {
    static const char *const types[] = {[MXR_SPLIT_TEXT] = "text",
                                        [MXR_SPLIT_RECORDIO] = "recordio",
                                        [MXR_SPLIT_INDEXED_RECORDIO] = "indexed_recordio",
                                        NULL};
    mxr_split_config config = {.source = &metered_files, .allocator = &metered_allocator};
    mxr_shuffle_config shuffle = {0};
    const json_t *index = json_object_get(args, "index_uri");
    const char *dir;
    int type;
    MXR_TRY(read_string(json_object_get(args, "dir"), "dir", &dir, error));
    MXR_TRY(read_string(json_object_get(args, "uri"), "uri", &config.uri, error));
    MXR_TRY(read_choice(json_object_get(args, "type"), "type", types, &type, error));
    MXR_TRY(read_partition(args, &config, error));
    MXR_TRY(read_flag(args, "recurse", &config.recurse, error));
    MXR_TRY(read_flag(args, "index_shuffle", &config.index.shuffle, error));
    MXR_TRY(read_join(args, &config.join, error));
    MXR_TRY(read_shuffle(args, &shuffle, error));
    if (index) MXR_TRY(read_string(index, "index_uri", &config.index.path, error));
    config.type = (mxr_split_type)type;
    config.index.seed = shuffle.seed;
    config.index.stdlib = shuffle.stdlib;

    if (chdir(dir) != 0) return mxr_fail(error, MXR_NOT_FOUND, "cannot enter the folder %s", dir);
    if (!json_object_get(args, "shuffle_parts"))
        return mxr_input_split_create(&config, split, error);
    MXR_TRY(mxr_input_split_shuffle_create(&config, &shuffle, split, error));
    /* The split is the caller's by now, so a shortage is left for its first step to meet. */
    spend(shuffle.num_shuffle_parts, PRICE_OF_ITEM, NULL);
    return MXR_OK;
}

/**
 * The table holds what eight steps of the polynomial do to each byte, so a byte costs one look-up.
 */
uint32_t crc32_of_bytes(uint32_t crc, const void *bytes, size_t size) {
    static uint32_t table[256];
    /* The first call fills the table. Its last entry is not 0, and so shows that it is full. */
    for (uint32_t i = 1; !table[255]; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1) * 0xedb88320u;
    }
    crc = ~crc;
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ ((const uint8_t *)bytes)[i]) & 0xff];
    return ~crc;
}

uint32_t crc32_of_word(uint32_t crc, uint32_t word) {
    uint8_t bytes[4];
    mxr_store_u32(bytes, word);
    return crc32_of_bytes(crc, bytes, sizeof bytes);
}

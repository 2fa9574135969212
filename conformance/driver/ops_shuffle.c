/**
 * \file
 * \brief The `shuffle.*` and `mt19937.*` operations, which need no data.
 *
 * An order is taken from a real split, over a byte source that makes up one file, so that what is
 * judged is the code that reads data and not a copy of its seeding.
 */
#include "records.h"

static int make_up_file(void *context, const char *path, mxr_file_info *info) {
    (void)context, (void)path;
    *info = (mxr_file_info){.kind = MXR_FILE_REGULAR, .size = 1};
    return 0;
}

static json_t *order_json(const uint32_t *order, uint32_t count) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        if (append(list, json_integer(order[i]), NULL) != MXR_OK) break;
    return list;
}

static json_t *order_digest_json(const uint32_t *order, uint32_t count) {
    uint32_t crc = 0;
    for (uint32_t i = 0; i < count; i++)
        crc = crc32_of_word(crc, order[i]);
    return json_integer(crc);
}

/**
 * \brief Lists the order of each epoch under `key`, in the form that `describe` gives it.
 *
 * The split never reads, so its byte source needs only to say that the file exists.
 */
static mxr_status add_epochs(const json_t *args, json_t *result, const char *key,
                             json_t *(*describe)(const uint32_t *, uint32_t), mxr_error *error) {
    static const mxr_byte_source source = {.stat = make_up_file};
    mxr_split_config config = {.uri = "unread", .source = &source};
    mxr_shuffle_config shuffle = {0};
    uint32_t epochs;
    MXR_TRY(read_partition(args, &config, error));
    MXR_TRY(read_u32(json_object_get(args, "epochs"), "epochs", &epochs, error));
    MXR_TRY(read_shuffle(args, &shuffle, error));

    /* The first order is drawn as the split is created, so one too long to list is refused first.
     */
    if (describe == order_json && shuffle.num_shuffle_parts <= MXR_SHUFFLE_MAX_PARTS)
        MXR_TRY(spend(shuffle.num_shuffle_parts, PRICE_OF_VALUE, error));

    mxr_input_split *split;
    MXR_TRY(mxr_input_split_shuffle_create(&config, &shuffle, &split, error));
    mxr_status status = spend((uint64_t)shuffle.num_shuffle_parts * epochs, PRICE_OF_ITEM, error);
    json_t *list = add_list(result, key);
    for (uint32_t epoch = 0; status == MXR_OK && epoch < epochs; epoch++) {
        if (epoch) mxr_input_split_before_first(split);
        const uint32_t *order = mxr_input_split_shuffle_order(split);
        status = append(list, describe(order, shuffle.num_shuffle_parts), error);
    }
    mxr_input_split_destroy(split);
    return status;
}

static mxr_status shuffle_order(const json_t *args, json_t *result, mxr_error *error) {
    return add_epochs(args, result, "orders", order_json, error);
}

static mxr_status shuffle_digest(const json_t *args, json_t *result, mxr_error *error) {
    return add_epochs(args, result, "crc32", order_digest_json, error);
}

/**
 * \brief Lists outputs of the bare generator, so that a wrong order can be traced to it or to the
 * shuffle.
 */
static mxr_status mt19937_outputs(const json_t *args, json_t *result, mxr_error *error) {
    uint32_t seed, count, skip = 0;
    MXR_TRY(read_u32(json_object_get(args, "seed"), "seed", &seed, error));
    MXR_TRY(read_u32(json_object_get(args, "count"), "count", &count, error));
    if (json_object_get(args, "skip"))
        MXR_TRY(read_u32(json_object_get(args, "skip"), "skip", &skip, error));
    MXR_TRY(spend((uint64_t)skip + count, PRICE_OF_ITEM, error));

    mxr_mt19937 generator;
    mxr_mt19937_seed(&generator, seed);
    while (skip--)
        mxr_mt19937_next(&generator);
    for (json_t *outputs = add_list(result, "outputs"); count--;)
        MXR_TRY(append(outputs, json_integer(mxr_mt19937_next(&generator)), error));
    return MXR_OK;
}

const driver_area shuffle_area = {
    (const driver_op[]){
        {"shuffle.order", shuffle_order},
        {"shuffle.digest", shuffle_digest},
        {"mt19937.outputs", mt19937_outputs},
        {0},
    },
    (const char *const[]){"shuffle", "shuffle:libstdc++-11", "shuffle:libstdc++-7",
                          "shuffle:libc++", "shuffle:libstdc++-4", NULL},
};

/**
 * \file
 * \brief Keeps a short request from asking for an endless run or an enormous reply.
 *
 * Twenty bytes can ask for a billion epochs. A limit on each argument would not do, since it is
 * their products that grow, so a request pays as it goes from one fixed sum. Nothing is refunded:
 * what was allocated and freed has still taken time. One number thus bounds both memory and time,
 * and since no clock is read, a request gets the same answer under valgrind as on bare metal.
 *
 * The invariant: **a shortage sticks.** Jansson answers a failed allocation by leaving an item out,
 * and most of its callers do not look. They need not, because the shortage is noted here, and
 * main.c throws away the results of a request that met one.
 */
#include "budget.h"

#include "core/fail.h"
#include "core/memory.h"

#include <errno.h>
#include <stdlib.h>

/** What `malloc` itself takes for a block. Most JSON values are hardly larger. */
#define BLOCK_OVERHEAD 16

/* Jansson passes its allocator no context. */
static uint64_t spent;
static mxr_status shortage;

static mxr_status report_shortage(mxr_error *error) {
    if (shortage == MXR_OUT_OF_RANGE)
        return mxr_fail(error, shortage,
                        "the request is past the driver's limit of %u MiB of memory and work",
                        DRIVER_MAX_COST >> 20);
    return shortage == MXR_OK ? MXR_OK : mxr_fail(error, shortage, "the driver is out of memory");
}

mxr_status spend(uint64_t count, uint64_t price, mxr_error *error) {
    if (shortage == MXR_OK && count > (DRIVER_MAX_COST - spent) / price)
        shortage = MXR_OUT_OF_RANGE;
    if (shortage == MXR_OK) spent += count * price;
    return report_shortage(error);
}

uint64_t budget_spent(void) {
    return spent;
}

mxr_status append(json_t *list, json_t *item, mxr_error *error) {
    json_array_append_new(list, item);
    return spend(1, PRICE_OF_VALUE, error);
}

static void *note_refusal(void *block) {
    if (!block) shortage = MXR_NO_MEMORY;
    return block;
}

/**
 * A block past the budget is still given, since Jansson's parser does not survive a refusal within
 * a token. Its caller stops at the next append() or spend().
 */
static void *allocate_json(size_t size) {
    spend(size + BLOCK_OVERHEAD, 1, NULL);
    return note_refusal(malloc(size));
}

void budget_open(void) {
    spent = 0;
    shortage = MXR_OK;
    json_set_alloc_funcs(allocate_json, free);
}

mxr_status budget_close(mxr_error *error) {
    json_set_alloc_funcs(malloc, free);
    return report_shortage(error);
}

static void *allocate(void *context, size_t size, size_t alignment) {
    (void)context;
    if (spend(size, 1, NULL) != MXR_OK) return NULL;
    return note_refusal(mxr_allocate_aligned(NULL, size, 1, alignment, NULL));
}

static void release(void *context, void *block) {
    (void)context;
    mxr_release(NULL, block);
}

const mxr_allocator metered_allocator = {.allocate = allocate, .release = release, .context = NULL};

/** Any `errno` would stop the library; the reply speaks of the shortage in its place. */
static int pay_for_call(size_t bytes) {
    return spend(PRICE_OF_CALL + (uint64_t)bytes, 1, NULL) == MXR_OK ? 0 : ECANCELED;
}

static int stat_path(void *context, const char *path, mxr_file_info *info) {
    int refusal = pay_for_call(0);
    return refusal ? refusal : mxr_byte_source_posix()->stat(context, path, info);
}

static int list_folder(void *context, const char *path, mxr_name_visitor *visit, void *visitor) {
    int refusal = pay_for_call(0);
    return refusal ? refusal : mxr_byte_source_posix()->list(context, path, visit, visitor);
}

static int open_file(void *context, const char *path, intptr_t *handle) {
    int refusal = pay_for_call(0);
    return refusal ? refusal : mxr_byte_source_posix()->open(context, path, handle);
}

static int read_file(void *context, intptr_t handle, uint64_t offset, void *buffer, size_t size,
                     size_t *count) {
    int refusal = pay_for_call(size);
    return refusal ? refusal
                   : mxr_byte_source_posix()->read(context, handle, offset, buffer, size, count);
}

static void close_file(void *context, intptr_t handle) {
    mxr_byte_source_posix()->close(context, handle);
}

const mxr_byte_source metered_files = {.stat = stat_path,
                                       .list = list_folder,
                                       .open = open_file,
                                       .read = read_file,
                                       .close = close_file};

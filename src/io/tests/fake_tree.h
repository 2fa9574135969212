/**
 * \file
 * \brief A small file system in memory, and an allocator, that can fail at any one call.
 *
 * Both count down the same #fuse, so "the nth thing that can go wrong" has one meaning.
 */
#ifndef MXREF_TESTS_FAKE_TREE_H
#define MXREF_TESTS_FAKE_TREE_H

#include "core/tests/check.h"

#include <errno.h>
#include <string.h>

/** Makes one call fail, or all from that one on. Zeroed, it never blows. */
typedef struct fuse {
    size_t fail_at;    /**< The number of the call, from 1. */
    bool stays_blown;  /**< Whether later calls fail too. */
    int code;          /**< What a failing call of the file system returns. */
    size_t calls;      /**< So far. */
    mxr_status effect; /**< What the last failure must be reported as; #MXR_OK before any. */
    size_t held;       /**< Blocks and handles not yet given back. */
} fuse;

/** A file or, with no content, a directory. */
typedef struct fake_node {
    const char *path; /**< With no `./` or closing `/`; the root is `.`. */
    mxr_blob content; /**< Its `data` is NULL for a directory. */
} fake_node;

/** The context of tree_source(). */
typedef struct fake_tree {
    const fake_node *nodes; /**< Ended by one with no path. */
    size_t longest_read;    /**< Makes reads short; 0 for no limit. */
    bool lists_backwards;   /**< Turns the order of each listing round. */
    fuse fuse;              /**< Counts every call that can fail. */
} fake_tree;

static inline bool blows(fuse *state, mxr_status effect) {
    state->calls++;
    if (state->calls != state->fail_at && !(state->stays_blown && state->calls > state->fail_at))
        return false;
    state->effect = effect;
    return true;
}

static inline void *fused_allocate(void *state, size_t size, size_t alignment) {
    void *block;
    if (blows(state, MXR_NO_MEMORY)) return NULL;
    CHECK(size > 0 && posix_memalign(&block, alignment, size) == 0);
    ((fuse *)state)->held++;
    return block;
}

static inline void fused_release(void *state, void *block) {
    CHECK(block && ((fuse *)state)->held-- > 0);
    free(block);
}

/** Only `open` and `read` may be interrupted, and that is no failure. */
static inline int tree_fault(fake_tree *tree, bool is_interruptible) {
    int code = tree->fuse.code;
    if (code == EINTR && !is_interruptible) return 0;
    return blows(&tree->fuse, code == EINTR ? MXR_OK : MXR_IO) ? code : 0;
}

static inline const fake_node *tree_find(const fake_tree *tree, const char *path) {
    for (const fake_node *node = tree->nodes; node->path; node++) {
        size_t length = strlen(node->path);
        if (strncmp(path, node->path, length) != 0) continue;
        if (!path[length] || (!node->content.data && strcmp(path + length, "/") == 0)) return node;
    }
    return NULL;
}

static inline int tree_stat(void *context, const char *path, mxr_file_info *info) {
    fake_tree *tree = context;
    const fake_node *node = tree_find(tree, path);
    int code = tree_fault(tree, false);
    if (code || !node) return code ? code : ENOENT;
    *info = (mxr_file_info){.kind = node->content.data ? MXR_FILE_REGULAR : MXR_FILE_DIRECTORY,
                            .size = node->content.size,
                            .identity = (uint64_t)(node - tree->nodes)};
    return 0;
}

/** \brief Gives the name of `node` if it lies directly in `directory`. */
static inline const char *name_within(const fake_node *directory, const fake_node *node) {
    const char *slash = strrchr(node->path, '/');
    if (!slash) return node != directory && strcmp(directory->path, ".") == 0 ? node->path : NULL;
    size_t length = (size_t)(slash - node->path);
    bool is_inside = strncmp(node->path, directory->path, length) == 0 && !directory->path[length];
    return is_inside ? slash + 1 : NULL;
}

static inline int tree_list(void *context, const char *path, mxr_name_visitor *visit,
                            void *visitor) {
    fake_tree *tree = context;
    const fake_node *directory = tree_find(tree, path);
    if (!directory || directory->content.data) return ENOTDIR;
    size_t count = 0;
    while (tree->nodes[count].path)
        count++;
    int code = tree_fault(tree, false);
    for (size_t i = 0; i < count && !code; i++) {
        const char *name =
            name_within(directory, &tree->nodes[tree->lists_backwards ? count - 1 - i : i]);
        if (name) code = visit(visitor, name);
    }
    return code;
}

static inline int tree_open(void *context, const char *path, intptr_t *handle) {
    fake_tree *tree = context;
    const fake_node *node = tree_find(tree, path);
    CHECK(node && node->content.data);
    int code = tree_fault(tree, true);
    if (code) return code;
    *handle = node - tree->nodes;
    tree->fuse.held++;
    return 0;
}

static inline int tree_read(void *context, intptr_t handle, uint64_t offset, void *buffer,
                            size_t size, size_t *count) {
    fake_tree *tree = context;
    mxr_blob content = tree->nodes[handle].content;
    CHECK(size > 0 && offset + size <= content.size);
    int code = tree_fault(tree, true);
    if (code) return code;
    *count = tree->longest_read && size > tree->longest_read ? tree->longest_read : size;
    memcpy(buffer, (const char *)content.data + offset, *count);
    return 0;
}

static inline void tree_close(void *tree, intptr_t handle) {
    (void)handle;
    CHECK(((fake_tree *)tree)->fuse.held-- > 0);
}

static inline mxr_byte_source tree_source(fake_tree *tree) {
    return (mxr_byte_source){.context = tree,
                             .stat = tree_stat,
                             .list = tree_list,
                             .open = tree_open,
                             .read = tree_read,
                             .prefetch = NULL,
                             .close = tree_close};
}

#endif

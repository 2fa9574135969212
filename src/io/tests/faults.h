/**
 * \file
 * \brief Runs a scenario once for each allocation and each call of the file system that could fail.
 *
 * A scenario logs what it is given and frees what it made. Whichever call fails, it must either end
 * just as it does undisturbed, or report that very failure after a part of the same log.
 */
#ifndef MXREF_TESTS_FAULTS_H
#define MXREF_TESTS_FAULTS_H

#include "core/tests/transcript.h"
#include "io/tests/fake_tree.h"

#include "core/fail.h"

/** All that a scenario works with. */
typedef struct rig {
    fake_tree tree;          /**< The files, and the fuse. */
    mxr_byte_source source;  /**< Reads the tree. */
    mxr_allocator allocator; /**< Shares its fuse. */
    mxr_buffer log;          /**< What was delivered. */
    mxr_error error;         /**< For every call. */
} rig;

/** Uses the library as `subject` says, and returns the status that ended the work. */
typedef mxr_status scenario(rig *run, const void *subject);

/**
 * \brief Tells whether `status` reports a fault that has passed. The scenario then repeats its
 * call, and must reach the undisturbed end.
 */
static inline bool is_worth_retrying(rig *run, mxr_status status) {
    fuse *state = &run->tree.fuse;
    if (status == MXR_OK || status != state->effect || state->stays_blown) return false;
    state->effect = MXR_OK;
    return true;
}

/** \brief Lets a callback of the scenario's own be one of the calls that fail. */
static inline mxr_status consult_fuse(void *run, mxr_error *error) {
    if (!blows(&((rig *)run)->tree.fuse, MXR_IO)) return MXR_OK;
    return mxr_fail(error, MXR_IO, "the callback has failed");
}

static inline mxr_status play(rig *run, fake_tree tree, scenario *act, const void *subject) {
    *run = (rig){.tree = tree,
                 .source = tree_source(&run->tree),
                 .allocator = {.allocate = fused_allocate,
                               .release = fused_release,
                               .context = &run->tree.fuse}};
    mxr_status status = act(run, subject);
    CHECK(run->tree.fuse.held == 0);
    if (status != MXR_OK && status != MXR_END)
        CHECK(run->error.status == status && run->error.message[0]);
    return status;
}

/** \brief Fails each call in turn: once, for good, and with `EINTR`. Undisturbed, it ends so. */
static inline void fail_every_call(fake_tree tree, scenario *act, const void *subject,
                                   mxr_status ending) {
    static const fuse ways[] = {{.code = EIO}, {.code = EIO, .stays_blown = true}, {.code = EINTR}};
    rig clean, run;
    CHECK_STATUS(play(&clean, tree, act, subject), ending);
    CHECK(clean.tree.fuse.calls > 0 && clean.log.size > 0);
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        tree.fuse = ways[way];
        while (++tree.fuse.fail_at <= clean.tree.fuse.calls) {
            mxr_status status = play(&run, tree, act, subject);
            CHECK(starts_with(&clean.log, &run.log));
            if (status == ending)
                CHECK(run.log.size == clean.log.size);
            else
                CHECK(status != MXR_OK), CHECK_STATUS(status, run.tree.fuse.effect);
            mxr_buffer_destroy(&run.log);
        }
    }
    mxr_buffer_destroy(&clean.log);
}

/** A node of a #fake_tree that holds a string literal. */
#define TEXT_NODE(path, text) ((fake_node){path, {text, sizeof(text) - 1}})

/** \brief Makes a node of the bytes in a buffer. */
static inline fake_node buffer_node(const char *path, const mxr_buffer *content) {
    return (fake_node){path, {content->data, content->size}};
}

#endif

/**
 * \file
 * \ingroup packs
 * \brief Walks a RecordIO file past any damage, and checks its index on the way.
 */
#ifndef MXREF_PACK_SCAN_H
#define MXREF_PACK_SCAN_H

#include <mxref/api.h>
#include <mxref/blob.h>
#include <mxref/record_index.h>
#include <mxref/recordio_reader.h>
#include <mxref/status.h>
#include <stdbool.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup packs
 * @{ */

/**
 * \brief A data set: a RecordIO file and perhaps its index.
 *
 * Calls that take one only borrow it, and open the file for themselves, so any number of threads
 * may share it.
 */
typedef struct mxr_pack {
    const char *path;              /**< The `.rec` file: a plain path. */
    const mxr_record_index *index; /**< Its index, or NULL. */
    mxr_recordio_config config;    /**< Its dialect, byte source and allocator. */
    /**
     * Set this if the index is a selection, such as a validation set. A record that has no entry is
     * then no fault, and is not delivered.
     */
    bool selects;
    uint64_t reserved[4]; /**< Zeros: \ref growth "room to grow". */
} mxr_pack;

/** What is wrong. mxr_pack_cause_loses_bytes() tells which causes name a lost range. */
typedef enum mxr_pack_cause {
    MXR_CAUSE_CORRUPT = 0,     /**< A wrong magic, flag or dialect. */
    MXR_CAUSE_TRUNCATED,       /**< The file ends inside a record. */
    MXR_CAUSE_BAD_LENGTH,      /**< A record's length reaches over the start of another. */
    MXR_CAUSE_STRAY_MAGIC,     /**< A whole record holds an unescaped magic, so splits fail. */
    MXR_CAUSE_UNINDEXED,       /**< A whole record has no entry. */
    MXR_CAUSE_REPEATED_OFFSET, /**< An entry has the offset of another. */
    MXR_CAUSE_LOST_ENTRY,      /**< An entry points into a lost range. */
    MXR_CAUSE_BAD_ENTRY,       /**< An entry points where no record starts. */
    MXR_CAUSE_REPEATED_KEY,    /**< An entry is hidden by a later one with its key. */
    MXR_CAUSE_NO_HEADER,       /**< Among image records, one is too short for its header. */
    MXR_CAUSE_NO_IMAGE,        /**< An image record ends with its header. */
    MXR_CAUSE_LARGE_LABEL,     /**< A label is above 2^24, where float32 skips whole numbers. */
    MXR_CAUSE_IN_DOUBT,        /**< A record reads well, but nothing confirms where it ends. */
    MXR_CAUSE_MOVED_ENTRY,     /**< An entry points at a record, but perhaps not at its own. */
    MXR_CAUSE_NOT_AN_IMAGE,    /**< Among image files, a payload is something else. */
    MXR_CAUSE_NO_LABEL         /**< Every label of an image record is NaN or infinite. */
} mxr_pack_cause;

/** A run of bytes in the file, and what the index calls it. */
typedef struct mxr_pack_place {
    uint64_t offset; /**< The first byte. */
    uint64_t end;    /**< Just past the last; equal to `offset` for a fault of an entry. */
    bool has_key;    /**< Whether the index has a key for this place, and can be believed. */
    int64_t key;     /**< That key, or 0. */
} mxr_pack_place;

/** One thing that is wrong with a pack. */
typedef struct mxr_pack_finding {
    mxr_pack_cause cause; /**< Its kind. */
    mxr_pack_place place; /**< The lost range, the record or the entry. */
    const char *message;  /**< The cause in words, without the file's name. */
} mxr_pack_finding;

/**
 * \brief Receives the records and findings of a scan, in file order.
 *
 * Any function may be NULL. What it is given is valid only during the call. It returns #MXR_OK to
 * go on; any other status, #MXR_END included, ends the scan and becomes its result. `error` is the
 * one that the scan was given, and may be NULL.
 */
typedef struct mxr_pack_visitor {
    /** Passed as the first argument of the functions. */
    void *context;
    /** Takes a whole record. */
    mxr_status (*record)(void *context, const mxr_pack_place *place, mxr_blob record,
                         mxr_error *error);
    /** Takes a finding. */
    mxr_status (*finding)(void *context, const mxr_pack_finding *finding, mxr_error *error);
    /**
     * Takes a record that reads well but is not whole, just before the finding that calls it lost.
     * It has no key, may be cut or altered, and may overlap the records after it. Only
     * mxr_pack_scan() calls this.
     */
    mxr_status (*doubtful)(void *context, const mxr_pack_place *place, mxr_blob record,
                           mxr_error *error);
    uint64_t reserved[4]; /**< Zeros: \ref growth "room to grow". */
} mxr_pack_visitor;

/** \brief How many times over a scan may examine a file. A sound one takes about one. */
#define MXR_PACK_MAX_PASSES 64

/**
 * \brief Visits every whole record and every fault of the framing and the index, in one pass.
 *
 * Each byte of the file lies in one whole record or in one lost range. After damage a record may
 * lie off a multiple of 4, where no reader would take it. The scan takes the memory of a reader,
 * and 16 bytes for each entry if the index is not in file order.
 *
 * \snippet pack.c salvage
 *
 * \param pack The file and its index.
 * \param visitor Receives what is found.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The whole file was scanned, however damaged it is.
 * \retval MXR_INVALID_ARGUMENT The join or `MXREF_SIMD` is unknown, or the path is not a regular
 *         file.
 * \retval MXR_NOT_FOUND There is no such file.
 * \retval MXR_TRUNCATED The file shrank during the scan.
 * \retval MXR_OUT_OF_RANGE The scan would take more than #MXR_PACK_MAX_PASSES.
 * \retval MXR_IO It cannot be opened or read.
 * \retval MXR_NO_MEMORY An allocation failed.
 * \return Or the status with which the visitor ended the scan.
 */
MXR_API MXR_MUST_USE mxr_status mxr_pack_scan(const mxr_pack *pack, const mxr_pack_visitor *visitor,
                                              mxr_error *error);

/**
 * \brief Refuses a file that never was a pack, and says what it is. Safe from any thread.
 *
 * It knows what people mistake for a `.rec`: an empty file, a Git LFS pointer, a web page, a
 * checkpoint, an archive. It reads only the first bytes, and passes any file that it does not know.
 *
 * \param pack The file; its index is not used.
 * \param[out] error May be NULL. The message says what the file is, and what to do.
 * \retval MXR_OK The file may be RecordIO, sound or damaged.
 * \retval MXR_CORRUPT It is something else, so there is nothing to repair.
 * \return Or a failure to open or read the file, as for mxr_pack_scan().
 */
MXR_API MXR_MUST_USE mxr_status mxr_pack_check_format(const mxr_pack *pack, mxr_error *error);

/**
 * \brief Names a cause as the spec does, for instance `bad_length`. Safe from any thread.
 * \return A string that lives as long as the program; `unknown` for a value that is no cause.
 */
MXR_API const char *mxr_pack_cause_name(mxr_pack_cause cause);

/**
 * \brief Tells whether a finding's range is lost, as against a whole record or an entry.
 * \return True if no record is delivered from the range. Safe from any thread.
 */
MXR_API bool mxr_pack_cause_loses_bytes(mxr_pack_cause cause);

/** @} */

MXR_END_DECLS

#endif

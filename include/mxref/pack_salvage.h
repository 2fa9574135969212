/**
 * \file
 * \ingroup packs
 * \brief Makes a sound pack of a damaged one, in which no key leads to another record than before.
 */
#ifndef MXREF_PACK_SALVAGE_H
#define MXREF_PACK_SALVAGE_H

#include <mxref/api.h>
#include <mxref/pack_scan.h>
#include <mxref/recordio_writer.h>
#include <mxref/status.h>
#include <stdbool.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup packs
 * @{ */

/** Whether the ids in the image headers are the keys. */
typedef enum mxr_salvage_ids {
    MXR_IDS_IF_THEY_FIT = 0, /**< If they all differ, and the index, if any, bears them out. */
    MXR_IDS_NEVER,           /**< No: keys come from the index, or are new. */
    MXR_IDS_ALWAYS           /**< Yes, whatever the index says. */
} mxr_salvage_ids;

/** How to salvage, and who receives the new index. Only `entry` must be set. */
typedef struct mxr_salvage_config {
    mxr_salvage_ids ids; /**< Where keys come from. */
    bool keep_doubtful;  /**< Also copies what reads well but is not whole, under new keys. */
    void *context;       /**< Passed as the first argument of both functions. */
    /** May be NULL. Takes each finding of the scan, as #mxr_pack_visitor does. */
    mxr_status (*finding)(void *context, const mxr_pack_finding *finding, mxr_error *error);
    /** Takes each entry of the new index, in file order, once the last record is written. */
    mxr_status (*entry)(void *context, int64_t key, uint64_t offset, mxr_error *error);
    uint64_t reserved[4]; /**< Zeros: \ref growth "room to grow". */
} mxr_salvage_config;

/** What was saved. */
typedef struct mxr_salvage_summary {
    uint64_t records;      /**< The records that were copied. */
    uint64_t doubtful;     /**< Those of them that are not whole. */
    uint64_t unlisted;     /**< Those that get no entry, because the old index left them out. */
    uint64_t new_keys;     /**< Those that got a new key. */
    int64_t first_new_key; /**< The new keys count up from here, past every old one; or 0. */
    uint64_t lost_keys;    /**< The entries of the old index that have none in the new one. */
    uint64_t lost_bytes;   /**< The sizes of the lost ranges together. */
    bool ids_are_keys;     /**< Whether each whole record that has an entry is keyed by its id. */
    uint64_t reserved[4];  /**< Zeros: \ref growth "room to grow". */
} mxr_salvage_summary;

/**
 * \brief Copies every whole record, in one pass, and then gives the index of the copy.
 *
 * A record's key is its id where ids are the keys, and otherwise the key that mxr_pack_scan() gives
 * it. A record with neither gets a new key. But a record that the old index passed over gets no
 * entry in the new one either, so a training index never gains the validation set. That is a record
 * before the last one that the index lists, or, if `pack->selects`, any record that it does not
 * list.
 *
 * It takes the memory of a scan, and 24 bytes for each record, or 46 if ids are out of order.
 *
 * \snippet pack.c repair
 *
 * \param pack The damaged file, and its index if it has one.
 * \param config Needed only during the call.
 * \param writer Receives the records. The caller closes it.
 * \param[out] summary Receives the figures.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The copy and its index are complete. They may be empty.
 * \retval MXR_CORRUPT Under #MXR_IDS_ALWAYS, a record has no id, or two have the same.
 * \retval MXR_INVALID_ARGUMENT Under #MXR_IDS_IF_THEY_FIT, the ids and the index are equally likely
 *         to be right: the records have one size, and some are gone from one end or the other.
 * \retval MXR_OUT_OF_RANGE The old keys leave no room for a new one.
 * \return Or a failure of mxr_pack_scan(), of the writer or of one of the two functions.
 */
MXR_API MXR_MUST_USE mxr_status mxr_pack_salvage(const mxr_pack *pack,
                                                 const mxr_salvage_config *config,
                                                 mxr_recordio_writer *writer,
                                                 mxr_salvage_summary *summary, mxr_error *error);

/** @} */

MXR_END_DECLS

#endif

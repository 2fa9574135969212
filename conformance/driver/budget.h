/**
 * \file
 * \brief The one bound on what a request may cost.
 *
 * Whatever a request can make large is taken through the allocator, the byte source or append()
 * below, or is announced with spend().
 */
#ifndef MXREF_DRIVER_BUDGET_H
#define MXREF_DRIVER_BUDGET_H

#include <mxref/mxref.h>

#include <jansson.h>

/** The longest request, in bytes. */
#define DRIVER_MAX_REQUEST_SIZE 0x1000000u

/** What one request may cost: the bytes that it allocates or reads, and its other work. */
#define DRIVER_MAX_COST 0x20000000u

/** The prices of other work. Each is about as many bytes as could be allocated in that time. */
enum {
    PRICE_OF_CELL = 2,   /**< A cell of a pooling window. */
    PRICE_OF_ITEM = 16,  /**< A record, a row or a random number. */
    PRICE_OF_VALUE = 64, /**< Adding a value to a reply, and freeing it again. */
    PRICE_OF_CALL = 2048 /**< A call of the byte source. */
};

/** \brief Starts a request with nothing spent. Call it before any JSON is made. */
void budget_open(void);

/**
 * \brief Ends the request, so that its reply can be made, and tells whether it was served in full.
 * \retval MXR_OUT_OF_RANGE It cost more than #DRIVER_MAX_COST.
 * \retval MXR_NO_MEMORY The system refused memory, so the results may lack something.
 */
mxr_status budget_close(mxr_error *error);

/** \brief What the request has cost so far. */
uint64_t budget_spent(void);

/** \brief Pays for `count` things. From its first failure on, it fails until the request ends. */
mxr_status spend(uint64_t count, uint64_t price, mxr_error *error);

/** \brief Hands an item over to a list, and fails if the request must stop. */
mxr_status append(json_t *list, json_t *item, mxr_error *error);

/** The C library's memory, paid for by the byte. */
extern const mxr_allocator metered_allocator;

/** The system's files, paid for by the call and by the byte. */
extern const mxr_byte_source metered_files;

#endif

/**
 * \file
 * \brief A driver with deliberate memory faults, which the runner's `--valgrind` must pin down.
 *
 * It answers every request rightly, so only memcheck can fail it. A request that holds the word
 * "leak" loses a block, and one that holds "overrun" reads past the end of a block.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 24,
    LINE_SIZE = 4096,
    DECIMAL = 10
};

/* Volatile, or the compiler would see through the faults and remove them. */
static char *volatile block;
static volatile size_t past_the_end = BLOCK_SIZE;
static volatile char sink;

static void misbehave(const char *request) {
    block = calloc(BLOCK_SIZE, 1);
    if (block != NULL && strstr(request, "overrun") != NULL) {
        sink = block[past_the_end];
    }
    if (strstr(request, "leak") == NULL) {
        free(block);
    }
    block = NULL;
}

int main(void) {
    char request[LINE_SIZE];
    while (fgets(request, sizeof request, stdin) != NULL) {
        const long id = strtol(request + strcspn(request, "0123456789"), NULL, DECIMAL);
        misbehave(request);
        /* Keys that a vector does not expect are ignored, so one reply serves for all. */
        printf("{\"id\": %ld, \"ok\": {\"protocol\": 1, \"name\": \"careless\", \"version\": \"1\","
               " \"ops\": [\"recordio.read\"], \"features\": [], \"records\": []}}\n",
               id);
        if (fflush(stdout) != 0) {
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}

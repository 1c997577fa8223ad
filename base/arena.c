#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/exit_status.h"

/* One malloc per block, so that AddressSanitizer still sees every boundary. */
typedef struct Block {
    struct Block *previous;
    max_align_t data[];
} Block;

static _Thread_local Block *newest;

void *must_have(void *allocation)
{
    if (!allocation) {
        fputs("cordon: out of memory\n", stderr);
        _exit(EXIT_CORDON);
    }
    return allocation;
}

void *arena_alloc(size_t size)
{
    Block *block = must_have(size < SIZE_MAX / 2 ? calloc(1, sizeof *block + size) : NULL);
    block->previous = newest;
    newest = block;
    return block->data;
}

void *arena_grow(void *items, size_t count, size_t *room, size_t item_size)
{
    if (items && count < *room)
        return items;
    *room = count < 4 ? 8 : 2 * count;
    void *larger = arena_alloc(*room * item_size);
    return items ? memcpy(larger, items, count * item_size) : larger;
}

const void *arena_mark(void)
{
    return newest;
}

void arena_release(const void *mark)
{
    while (newest && newest != mark) {
        Block *block = newest;
        newest = block->previous;
        free(block);
    }
}

void arena_reset(void)
{
    arena_release(NULL);
}

int numbers_compare(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

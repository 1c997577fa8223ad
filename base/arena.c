#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/exit_status.h"

/* AddressSanitizer sees a boundary only where a block ends. */
#ifdef __SANITIZE_ADDRESS__
enum { LEAST_BLOCK = 1, ALIGNMENT = 1 };
#else
enum { LEAST_BLOCK = 32 << 10, ALIGNMENT = _Alignof(max_align_t) };
#endif

typedef struct Block {
    struct Block *previous;
    size_t used, size;
    _Alignas(max_align_t) char data[];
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

/* A large one comes zeroed and untouched, so that it takes memory only as it is used. */
static Block *add_block(size_t size)
{
    Block *block = must_have(size < LEAST_BLOCK    ? malloc(sizeof *block + LEAST_BLOCK)
                             : size < SIZE_MAX / 2 ? calloc(1, sizeof *block + size)
                                                   : NULL);
    *block = (Block){newest, 0, size < LEAST_BLOCK ? LEAST_BLOCK : size};
    return newest = block;
}

void *arena_alloc(size_t size)
{
    bool fits = newest && newest->used < newest->size && size < newest->size - newest->used;
    Block *block = fits ? newest : add_block(size);
    char *start = block->data + block->used;
    block->used = MIN(block->used + roundup(size, (size_t)ALIGNMENT), block->size);
    return size < LEAST_BLOCK ? memset(start, 0, size) : start;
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
    return newest ? newest->data + newest->used : NULL;
}

void arena_release(const void *mark)
{
    while (newest && (uintptr_t)mark - (uintptr_t)newest->data > newest->used) {
        Block *block = newest;
        newest = block->previous;
        free(block);
    }
    if (newest)
        newest->used = (size_t)((const char *)mark - newest->data);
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

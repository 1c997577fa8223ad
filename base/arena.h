/* Memory that lives as long as the process: the policy, the plan, messages. Code that runs per
 * connection or per chunk of output uses malloc or a Buffer instead. Running out of memory exits.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_LIMIT INT64_MAX
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

void *arena_alloc(size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *arena_grow(void *items, size_t count, size_t *room, size_t item_size)
    __attribute__((returns_nonnull));
/* Frees all that was allocated since `mark` was taken, for work that repeats without bound. */
const void *arena_mark(void);
void arena_release(const void *mark);
/* Frees everything. For programs that parse many inputs, such as fuzzers. */
void arena_reset(void);
void *must_have(void *allocation) __attribute__((returns_nonnull));

/* A growing array. A copy shares its items with the original, so push to only one of them. */
#define VEC(type)           \
    struct {                \
        type *at;           \
        size_t count, room; \
    }
#define PUSH(vec, ...)                                                                \
    do {                                                                              \
        __typeof__(*(vec).at) pushed_ = __VA_ARGS__;                                  \
        (vec).at = arena_grow((vec).at, (vec).count, &(vec).room, sizeof(*(vec).at)); \
        (vec).at[(vec).count++] = pushed_;                                            \
    } while (0)
#define EACH(item, vec) \
    for (__typeof__(*(vec).at) *item = (vec).at; item && item < (vec).at + (vec).count; item++)
#define SORT(vec, compare) \
    ((vec).count > 1 ? qsort((vec).at, (vec).count, sizeof(*(vec).at), compare) : (void)0)
/* For SORT and bsearch, of uint64_t. */
int numbers_compare(const void *a, const void *b);

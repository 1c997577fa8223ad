/* Strings. Every result lives in the arena. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

typedef VEC(const char *) Strings;

char *text_copy(const char *text, size_t length);
char *text_format(const char *format, ...) PRINTF(1);
char *text_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
char *text_join(Strings words, const char *separator);
/* The pieces between any of `separators`, without surrounding blanks or empty pieces. */
Strings text_split(const char *text, const char *separators);
/* The lines of a data file that are neither blank nor comments. */
Strings text_data_lines(const char *text);
/* Spells out control characters and invalid bytes, so that text cannot drive a terminal. */
char *text_escape(const char *text);
/* Words as one would type them to a shell. */
char *text_quote_words(Strings words);
/* The candidate that `word` is most likely a slip for, or NULL. */
const char *text_nearest(const char *word, Strings candidates);

/* The same in every process, and no defence against a chosen collision. */
uint32_t text_hash(const char *text);

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool strings_have(Strings strings, const char *text);
/* For a list that may also be absent. The items are shared. */
const Strings *strings_keep(Strings strings);
/* A NULL-terminated copy, as exec wants it. */
char **strings_terminated(Strings strings);

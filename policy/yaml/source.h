/* Policy files as people save them, turned into clean text. */
#pragma once

#include "base/buffer.h"
#include "policy/yaml/node.h"

typedef enum { ENCODING_UTF8, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } Encoding;
Encoding source_encoding(const char *bytes, size_t length);
/* Any of UTF-8 and UTF-16, with or without a mark and with any line ending, as UTF-8 with LF. */
const char *source_decode(const char *bytes, size_t length);
/* Reads and decodes a file, pipe or socket of at most POLICY_MAX_BYTES. */
const char *source_read(const char *path);
/* Reads and decodes the start of a regular file, whatever its size. */
const char *source_read_start(const char *path);

/* Finds the front matter of a Markdown text. `*yaml` is empty if there is none. */
bool source_front_matter(const char *text, const char *file, const char **yaml, size_t *first_line);

/* Says whether a key is cordon's. `parent` is NULL at the top level. */
typedef bool KeyFilter(const char *parent, const char *key);
/* Parses a file shared with other programs: errors under their keys do not matter. */
bool source_parse_shared(const char *text, const char *file, size_t first_line, KeyFilter *is_ours,
                         Node *root);

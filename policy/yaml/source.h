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
/* The start of the line after this one, or the end of the text. */
const char *source_next_line(const char *line);

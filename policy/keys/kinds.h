/* The kinds of value that keys have, and the pieces that they share. */
#pragma once

#include "policy/keys/prefix_index.h"

/* amounts.c */
extern const Kind kind_duration, kind_size, kind_count, kind_choice, kind_boolean;
bool duration_parse(const char *text, int64_t *milliseconds);
const char *duration_show(int64_t milliseconds);
bool size_parse(const char *text, int64_t *bytes);
const char *size_show(int64_t bytes);

/* lists.c */
enum { LIST_MAX_ITEMS = 1024, LIST_MAX_PATHS = 20000 };
/* Reads a list, one string or a comma-separated string with the key's `item`. */
bool list_read(const Key *key, const Node *value, Entries *list);
/* Explains that `value` is not what `key` takes. */
bool fail_form(const Key *key, const Node *value);
/* Records a plain refusal of a word, so that the accepted forms are shown alone. */
bool not_this_form(void);
bool list_covers(const Key *key, Entries list, const Entry *entry);
bool list_has(Entries list, const char *text);
const Entry *list_find(Entries list, const char *text);
Strings list_texts(Entries list);
Entries list_concat(Entries a, Entries b);
/* For lists in which two items are either disjoint or one covers the other. */
bool intersect_nested(const Key *key, Entries a, Entries b, Entries *common);
bool intersect_restrictions(const Key *key, Entries a, Entries b, Entries *common);
bool covers_same(const Entry *wide, const Entry *narrow);

/* names.c */
extern const Kind kind_env, kind_secrets, kind_syscalls, kind_ports;
bool port_parse(const char *text, unsigned *port);

/* paths.c */
extern const Kind kind_paths, kind_rules, kind_folders, kind_one_path;

/* hosts.c */
extern const Kind kind_network, kind_ranges;

/* glob_lists.c */
extern const Kind kind_globs;

/* commands.c */
extern const Kind kind_aliases, kind_programs;

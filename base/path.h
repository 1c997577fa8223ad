/* Paths as text. Nothing here looks at the disk. */
#pragma once

#include "base/text.h"

/* `name` below `folder`, or `name` alone if it is absolute. */
const char *path_join(const char *folder, const char *name);
const char *path_parent(const char *path);
const char *path_name(const char *path);
/* Whether its name ends as a file's does. A missing write target is then made as a file. */
bool path_has_extension(const char *path);
/* The names between the slashes, blanks and all. */
Strings path_components(const char *path);
/* An absolute path without ".", ".." and spare slashes. */
const char *path_normalise(const char *path);
/* Whether `path` is `folder` or lies below it, by whole components. */
bool path_within(const char *path, const char *folder);
/* `path` as seen from `folder` ("." for the folder itself), or unchanged if it lies elsewhere. */
const char *path_relative(const char *path, const char *folder);
/* `path`, which lies in `from`, as it would lie in the absolute `to`; normalised. */
const char *path_rebase(const char *path, const char *from, const char *to);
/* An order in which everything below a folder directly follows it. */
int path_compare(const char *a, const char *b);
/* Sorts in that order and removes repeats. */
void paths_sort(Strings *paths);
/* The place of `path` among paths sorted that way, or NULL. */
const char **paths_find(Strings sorted, const char *path);
/* The first of `folders` that `path` lies within, or NULL. */
const char *paths_around(Strings folders, const char *path);
/* The first of each, in the order given. */
Strings paths_distinct(Strings paths);

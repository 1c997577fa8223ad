/* Finding what must be held back inside the granted paths. */
#pragma once

#include "monitor/plan/matches.h"

/* Paths inside the grant that are held back from it, by a glob or a guard. */
typedef struct {
    Entries rules;       /* canonical, with MASK_ values for operations */
    Strings protected;   /* sorted: what `protect` alone matched */
    Strings pins;        /* sorted: the folders and links that lead to them */
    Strings searched;    /* as in Matches */
    int64_t searched_ms; /* when that search began, by the wall clock */
} Masks;

/* Fails where one of cordon's own folders could not be guarded. */
bool masks_check_own_folders(const Grant *grant);
/* Creates those that the command could otherwise create first. */
bool masks_make_own_folders(const Grant *grant);
/* With `assumes_own_folders`, as if that had been done. */
Masks masks_find(const Grant *grant, bool assumes_own_folders, Lookups *lookups);
/* After a run: the matches of `protect` that were not there before it. */
Strings masks_find_appeared(const Grant *grant, const Masks *masks);

/* One walk that finds what all the globs match. It reads only folders in which a match is still
 * possible and the command could reach it, and covers a whole folder at once where that is the
 * same. */
#pragma once

#include "policy/grant/grant.h"

enum { MASK_READ_ONLY = 1, MASK_HIDDEN = 3 };

typedef struct {
    const char *path;
    int cause; /* an errno */
} Blindspot;
typedef VEC(Blindspot) Blindspots;

/* Appends entries with MASK_ values. A folder that cannot be searched is masked whole, and is
 * also added to `unsearched`. */
void matches_find(const Globs *globs, Entries view, Entries *masks, Blindspots *unsearched);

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

typedef struct {
    Entries masks;             /* with MASK_ values for operations */
    VEC(Blindspot) unsearched; /* folders that could not be searched, and so are masked whole */
    Strings searched;          /* the granted folders that were; with too many, it ends in "" */
} Matches;

Matches matches_find(const Globs *globs, Entries view);
/* No more than `most` of the masks that hide. */
Entries matches_find_denied(const Globs *globs, Entries view, size_t most);

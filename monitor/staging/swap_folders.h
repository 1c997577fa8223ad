/* The swaps of a commit (see swap.h), and holding on to the folders in which they take place. */
#pragma once

#include "monitor/staging/journal.h"

typedef struct {
    Changes changes; /* the first is at the name itself, and the others lie below it */
    const Journal *journal;
    const char *name, *draft;
    const char *folder_path; /* where the folder was last seen */
    const Stamp *folder_stamp;
    int folder;           /* held open, so that it can be tidied even if it is moved; or -1 */
    bool follows_sibling; /* and shares its `folder` */
    bool is_swapped;
} Swap;
typedef VEC(Swap) Swaps;

/* One for each change that is neither in place nor below another's. Fills the journal's `folders`;
 * if an interrupted commit has left some, it finds those folders again, or warns. */
Swaps swaps_open(Journal *journal);
void swaps_close(Swaps *swaps);

/* Where a change lies while the swap's object is called `top`. */
typedef struct {
    int folder, owned;
    const char *name;
} Place;
#define AUTO_PLACE __attribute__((cleanup(place_close))) Place
Place swap_locate(const Swap *swap, const char *top, const Change *change);
void place_close(Place *place);

/* Fails with EAGAIN if the swap's folder is no longer where the command found it. */
bool swap_has_stayed(const Swap *swap);

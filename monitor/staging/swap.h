/* The unit of a commit: one name in a folder of the user's, with all that lies below it. The new
 * object is first made beside it under a draft name. One rename then swaps the two, which leaves
 * the old object under the draft name, to be checked and then removed or put back.
 *
 * Except where it says otherwise, these report through errno. */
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
/* Whether the file at a change's path has the bytes that it had when the commit began. */
bool swap_has_old_bytes(const Swap *swap, const Change *change);
/* Fails with EAGAIN if either object is not as it was recorded. */
bool swap_forward(Swap *swap);
/* Whether what was moved aside is as the command found it, and its folder is where it was. */
bool swap_is_sound(const Swap *swap);
/* Removes the old object. Anything that another program has put into it is kept, with a warning. */
bool swap_finish(const Swap *swap);

typedef enum {
    UNDONE_NOT_NEEDED,
    UNDONE_RESTORED,
    UNDONE_TOO_LATE, /* another program has built on the new object, so the swap stands */
} Undone;
/* Undoes a swap that may or may not have been made, and removes the draft. If it is too late, the
 * old object is kept in view: what the command made of it may be among the changes undone. */
bool swap_undo(Swap *swap, Undone *undone);

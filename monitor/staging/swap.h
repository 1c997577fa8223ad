/* The unit of a commit: one name in a folder of the user's, with all that lies below it. The new
 * object is first made beside it under a draft name. One rename then swaps the two, which leaves
 * the old object under the draft name, to be checked and then removed or put back.
 *
 * Except where it says otherwise, these report through errno. */
#pragma once

#include "monitor/staging/swap_folders.h"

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

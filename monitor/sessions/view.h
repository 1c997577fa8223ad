/* The files as a staged session sees them: in the holder's mount namespace, an overlay covers each
 * layer at its own path. A command's monitor works in there as if its writes were direct. */
#pragma once

#include "base/stamp.h"
#include "monitor/sessions/record.h"

/* A file that a file tool has replaced. */
typedef struct {
    const char *path; /* or NULL */
    Stamp found, left;
    int64_t began_ns;
} Save;

/* The folders to cover, so that the outermost `writable` paths of a grant are staged. */
bool view_choose_layers(const Grant *grant, Strings writable, Strings *layers);
/* In that namespace, with the turn. Afterwards, what the session has not changed shows as the user
 * has it now. `root` is the host's. Edits count from `began_ns`. */
bool view_prepare(const Session *session, int root, bool is_alone, int64_t *began_ns);
/* With the turn, after a command. */
void view_note_changes(const Session *session, int root, const Save *save);
/* Sets room aside in the store, or on a full disk gives it back, so that the session can still be
 * reviewed and tidied. */
void view_keep_room(int store);
bool view_is_staged(const Session *session, const char *path);

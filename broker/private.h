/* /tmp and /dev/shm: where a lookup leaves the host's folder for the run's own. The command's
 * Landlock rules close the host's files, so none of this has to hold against a race. */
#pragma once

#include "broker/call.h"
#include "policy/grant/brokered.h"

bool private_begin(const BrokeredFiles *files);
/* Whether a lookup might, going by its text alone. */
bool private_may_be_entered(const char *path);
/* The command has made a link to `target`, so the text may no longer tell. */
void private_note_link(const char *target);
/* The folder in which to look up the first name of `rest`, if that is not the one that `folder`
 * describes; else -1. The descriptor is lent. */
int private_switch(const struct stat *folder, const char *rest);
/* Serves getcwd, so that it agrees with the name by which the folder was entered. */
int private_tell_cwd(const Call *call);

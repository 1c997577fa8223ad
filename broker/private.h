/* /tmp and /dev/shm: where a lookup leaves the host's folder for the run's own. The command's
 * Landlock rules close the host's files, so none of this has to hold against a race. */
#pragma once

#include "broker/call.h"
#include "policy/grant/brokered.h"

bool private_begin(const BrokeredFiles *files, const char *cwd);
/* Whether a lookup might, going by its text alone. */
bool private_may_be_entered(const char *path);
/* A link may lead there too, but looking for one adds half to a call's cost. So that is done for a
 * call that `would_use` such a folder, by changing or entering it, and for all once one is in use.
 * Until then it is empty, and a call that misses it misses nothing. */
bool private_links_matter(bool would_use);
void private_note_use(void);
/* The command has made a link to `target`, which may count as a use. */
void private_note_link(const char *target);
/* The folder in which to look up the first name of `rest`, if that is not the one that `folder`
 * describes; else -1. The descriptor is lent. */
int private_switch(const struct stat *folder, const char *rest);
/* Serves getcwd, so that it agrees with the name by which the folder was entered. */
int private_tell_cwd(const Call *call);
/* The same for readlink, of a link in /proc that is open as `link`. */
int private_tell_link(const Call *call, int link, uint64_t address, int room);

/* Changes of mode and owner that a fixed list of system calls would answer wrongly.
 *
 * A setgid folder is harmless and a setgid file is not, but a filter cannot tell them apart. So a
 * chmod with that bit goes to whoever holds the listener, which makes the change itself if what it
 * has opened is a folder.
 *
 * A chown to another user fails with EINVAL in a user namespace. It gets the usual EPERM, which
 * fakeroot and others pass over. */
#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include "base/confine.h"

typedef struct {
    uid_t uid;
    gid_t gid;
} Owner;

/* Refuses a chown to any other than `owner`, unless that is NULL. A chmod with the setgid bit is
 * refused too, or else reported, as is then a request for another listener. */
Filter mode_calls_filter(const Owner *owner, bool reports);
bool mode_call_is_chmod(int number);
/* Makes a reported chmod, if it is of a folder of this user's. Returns an errno. With another
 * root than the caller's, it takes openat2. */
int mode_call_make(int listener, const struct seccomp_notif *request, bool shares_root);

/* The cgroup v2 that was delegated to the caller, by systemd's rules: finding it, readying it for
 * child cgroups, and putting it back as it was. Being writable does not make a cgroup delegated.
 * One of these does:
 *
 *   - the attribute trusted.delegate or user.delegate, which systemd sets for Delegate=yes;
 *   - being a unit of `systemd --user`, which sets none, that systemctl says has Delegate=yes;
 *   - belonging to the caller, who is not root, while the cgroup above does not;
 *   - being the top of a writable /sys/fs/cgroup where systemd is not running.
 *
 * If cordon is killed, systemd or the next run with a limit removes what it made. A cgroup that
 * cordon was alone in then takes no process until its cgroup.subtree_control is cleared. */
#pragma once

#include <stdbool.h>

/* Its path, or NULL. It is the caller's own cgroup, or else the one above within the same unit;
 * then `callers_leaf` is set to the caller's, and otherwise to NULL. */
const char *delegation_find(const char **callers_leaf);
/* A cgroup with processes cannot enable controllers, so this moves cordon's into a leaf. False if
 * another program has one there. */
bool delegation_vacate(int folder);
bool delegation_enable(int folder, const char *controller);
/* Undoes both, for whichever run did them, unless another run still needs them. */
void delegation_restore(int folder);

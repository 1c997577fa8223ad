/* A session's /tmp, /dev/shm and home, which its file tools find by the names that its commands
 * use.
 */
#pragma once

#include "policy/grant/grant.h"

typedef struct {
    const char *real, *shown;
    const char *alias; /* another name that commands may print, or NULL */
} PrivateFolder;
typedef VEC(PrivateFolder) PrivateFolders;

/* None without a `scratch`. */
PrivateFolders private_folders_of(const Grant *grant, const char *scratch);
/* Where a path, as it was written, leads in one of them; NULL if it means the host's. */
const char *private_folders_locate(PrivateFolders folders, const Grant *grant, const char *written);
/* The one that a real path is in, or NULL. */
const PrivateFolder *private_folders_find(PrivateFolders folders, const char *real);

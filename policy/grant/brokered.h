/* What the broker is told about files. The monitor works it out, and sends it within the sandbox's
 * specification. */
#pragma once

#include "ipc/wire.h"
#include "policy/grant/grant.h"

/* A folder of the run's own that takes the place of one of the host's. */
typedef struct {
    const char *name; /* /tmp */
    const char *folder;
    Strings shown; /* names in it that are still the host's, since they lead to something granted */
} PrivateFolder;

/* A file of the run's own that is read in place of the host's. */
typedef struct {
    const char *name, *file;
} MadeUp;

typedef struct {
    Grant grant;       /* only its view, globs and guards, which grant_judge's `is_final` needs */
    Strings roots;     /* write grants with something held back, which only the broker may change */
    Strings anchors;   /* those, and read grants with something hidden */
    Strings own;       /* the run's own folders, where nothing is held back */
    bool judges_reads; /* something is hidden that the command's Landlock rules let it read */
    VEC(PrivateFolder) private_folders;
    VEC(MadeUp) made_up;
} BrokeredFiles;

void wire_brokered_files(Wire *wire, BrokeredFiles *files);
/* The most that a glob or a guard holds back at or below `path`, whatever may come to be there. */
Verdict grant_holds_within(const Grant *grant, const char *path);
/* Whether `protect` could match a name below the folder `path` that it would not below `other`. */
bool grant_protects_more_below(const Grant *grant, const char *path, const char *other);

/* What a path means to the caller, whose working folder, descriptors, /proc/self and /tmp are not
 * the broker's. The outcome is held by descriptors, so what is judged is what is then acted on. */
#pragma once

#include <sys/stat.h>

#include "broker/call.h"

/* How the last name is taken. */
typedef enum {
    END_FOLLOWED,
    END_UNFOLLOWED, /* a link is followed only before a slash */
    END_ENTRY,      /* as a name in its folder, to be made or removed */
} Ending;

/* The texts are in the arena. */
typedef struct {
    int file;         /* O_PATH; -1 if only the last name is missing */
    struct stat info; /* of `file`; zeros if there is none */
    const char *path; /* real, or what /proc says of a pipe and its like */
    int folder;       /* O_PATH; with `name`, there for END_ENTRY, a missing file or a moved one */
    const char *name; /* with a slash, if it was given one */
    bool is_moved;    /* the kernel would look elsewhere: see broker/private.h */
} Found;

#define NOTHING_FOUND            \
    {                            \
        .file = -1, .folder = -1 \
    }
#define AUTO_FOUND(name) __attribute__((cleanup(found_close))) Found name = NOTHING_FOUND
void found_close(Found *found);

/* `start` is a descriptor of the caller's, or AT_FDCWD. An empty path means `start` itself. Reports
 * through errno. */
bool lookup_as_caller(const Call *call, int start, const char *path, Ending ending, Found *found);
/* The same, but a missing last name is ENOENT. */
bool lookup_existing(const Call *call, int start, const char *path, Ending ending, Found *found);
/* Whether there is a link on the way. Quicker than a lookup. */
bool lookup_meets_link(const Call *call, int start, const char *path, Ending ending);
/* A path by which the caller itself gets there, or NULL. */
const char *found_spelling(const Found *found);
/* A link in /proc that leads the broker to that very file, even if it is itself a link. */
const char *found_link(const Found *found);
/* Opens it by that link. */
int found_open(const Found *found, int flags, mode_t mode);

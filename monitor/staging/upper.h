/* An overlay's upper folder. Its names are the command's, so no link is followed. There, a
 * deleted name is the character device 0:0. These report through errno. */
#pragma once

#include "base/stamp.h"
#include "base/text.h"

typedef struct {
    int store;
    void *unlocked; /* a search tree of the modes that files with several names had */
} Upper;

/* A deleted name and a socket count as nothing. The command may have left a file unreadable; its
 * mode is recorded here, and then opened. */
bool upper_stamp(Upper *upper, int folder, const char *name, Stamp *stamp);
/* Whether a folder has replaced the lower one, and so hides its entries. */
bool upper_is_opaque(int folder);
bool upper_clear_opaque(int folder);
bool upper_mark_deleted(int folder, const char *name);
/* Whether a file or folder is the copy of a lower one, and not the command's own. */
bool upper_is_copy(int fd);
/* Whether a path below the store is a whole layer. */
bool upper_is_layer(const char *source);
/* Whether an extended attribute is one that the command can set, and not the overlay's own. */
bool upper_attribute_counts(const char *name);
/* What one short listing of a staged file's attributes tells. */
typedef struct {
    bool is_copy, may_have_attributes; /* that count */
} UpperMarks;
UpperMarks upper_marks(int fd);
/* Whether the command has set such an attribute on something that it has otherwise left alone. */
bool upper_has_own_attributes(int staged, int real);

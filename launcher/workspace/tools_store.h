/* Puts new contents in a file that the grant has been asked about. */
#pragma once

#include "launcher/workspace/tools_access.h"

/* Makes the file and the missing folders above it. Never replaces one that has appeared since. */
bool store_new(const Subject *subject, const Buffer *contents);

/* An existing file, locked against other file tools so that two edits cannot undo each other. */
typedef struct {
    int folder, fd;
    struct stat info;
} Held;

#define AUTO_HELD __attribute__((cleanup(store_release))) Held
#define HELD_NOTHING           \
    {                          \
        .folder = -1, .fd = -1 \
    }

bool store_hold(const Subject *subject, Held *held);
void store_release(Held *held);
/* Replaces the file in one step where that is possible, and otherwise overwrites it. */
bool store_over(Tool *tool, const Subject *subject, const Held *held, const Buffer *contents);
/* Only the one step, keeping the permissions of `old` if there is one. Reports through errno. */
bool store_by_draft(int folder, const char *name, const Held *old, const Buffer *contents);

/* Puts new contents in a file that the grant has been asked about. */
#pragma once

#include "base/stamp.h"
#include "monitor/tools/access.h"

/* Makes the file and the missing folders above it. Never replaces one that has appeared since. */
bool store_new(const Subject *subject, const Buffer *contents);

/* An existing file, locked against other file tools so that two edits cannot undo each other. */
typedef struct {
    int folder, fd;
    Stamp stamp;
} Held;

#define AUTO_HELD __attribute__((cleanup(store_release))) Held
#define HELD_NOTHING           \
    {                          \
        .folder = -1, .fd = -1 \
    }

bool store_hold(const Subject *subject, Held *held);
void store_release(Held *held);
/* Replaces the file in one step where that is possible, and otherwise overwrites it. Fails,
 * changing nothing, if another program has changed it since it was held. */
bool store_over(Tool *tool, const Subject *subject, const Held *held, const Buffer *contents);

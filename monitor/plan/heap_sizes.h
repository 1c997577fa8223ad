/* Runtimes size their heaps from the host's memory, and a sandbox has no cgroup files to tell them
 * better. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name, *value;
    bool is_list; /* of options, of which the last one counts */
} HeapSetting;
typedef VEC(HeapSetting) HeapSettings;

/* The variables that fit Java, Node and Go into `memory` bytes. None for NO_LIMIT. */
HeapSettings heap_settings(int64_t memory);

/* Staged writes. Each outermost writable path is a layer: an overlay whose upper folder is
 * N/upper in a store, which is a job's staged/ folder or lies in the sandbox's scratch memory. */
#pragma once

#include "launcher/confine/plan.h"
#include "launcher/workspace/change.h"

/* The layers of a grant. Fails, naming the cause, if the kernel could not stage one of them. */
bool stage_find_layers(const Grant *grant, Strings *layers);
/* The grant to confine by: an overlay takes any write, and the commit judges the net effect. */
const Grant *stage_widen(const Grant *grant);
/* Whether a tmpfs can be the store, which takes extended attributes (Linux 6.6). */
bool stage_fits_in_memory(void);

/* collect.c: reads the net effect out of a store and judges it. A file of the user's that changed
 * after `began_ns` is a conflict. */
bool stage_collect(const Grant *grant, Strings layers, int store, int64_t began_ns,
                   Changes *changes);

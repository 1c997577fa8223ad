/* Staged writes. Each outermost writable path is a layer: an overlay whose upper folder is
 * N/upper in a store, which is a job's staged/ folder or lies in the sandbox's scratch memory. */
#pragma once

#include "monitor/staging/baseline.h"
#include "monitor/staging/folder_index.h"
#include "policy/grant/grant.h"

typedef struct {
    const char *path;
    int view;   /* the overlay, as the command sees it; or -1 */
    Stamp copy; /* of a layer that is one file, before the command could write to it */
} Layer;

/* What is needed to tell the command's changes from those of other programs. */
typedef struct {
    VEC(Layer) layers;
    int64_t began_ns; /* what has an earlier change time is as the command found it */
    FolderIndex index;
    const Baseline *baseline; /* a session has this in place of those two */
} Stage;

/* The layers of a grant. Fails, naming the cause, if the kernel could not stage one of them. */
bool stage_find_layers(const Grant *grant, Strings *layers);
bool stage_check_no_mounts_inside(Strings layers);
/* The grant to confine by: an overlay takes any write, and the commit judges the net effect. */
const Grant *stage_widen(const Grant *grant);
/* Whether a tmpfs can be the store, which takes extended attributes (Linux 6.6). */
bool stage_fits_in_memory(void);

/* Before the layers are mounted. The stage must not move afterwards. */
void stage_open(Stage *stage, Strings layers);
/* Once they are, below `root`, and before the command starts. */
bool stage_begin(Stage *stage, const Grant *grant, int store, int root);
void stage_close(Stage *stage);
/* The upper folder of a layer, below the store. */
const char *stage_upper(const Stage *stage, const Layer *layer);

/* What has an earlier change time than this is as the command found it at `path`. */
int64_t stage_since(const Stage *stage, const char *path);
/* The folder, or the layer, that the command found there; NULL if it is not known. */
const Stamp *stage_found(const Stage *stage, const char *path);
/* Whether the last change to a real folder was a commit of some of the session's paths. */
bool stage_is_own_doing(const Stage *stage, const char *path, const Stamp *real);
/* Whether a file is known to have been there. */
bool stage_had(const Stage *stage, const char *path);
/* The inode number of the real object that `staged` is a copy of, or 0. */
uint64_t stage_origin(const Stage *stage, const Layer *layer, const char *path,
                      const Stamp *staged);

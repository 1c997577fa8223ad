#include "monitor/staging/stage.h"

#include <mntent.h>
#include <stdio.h>

#include "base/fd.h"
#include "base/kernel.h"
#include "policy/keys/lists.h"

enum { MOST_VIEWS = 64 }; /* each takes a descriptor */

/* An overlay would show what such a mount hides, so the kernel refuses it to an ordinary user. */
bool stage_check_no_mounts_inside(Strings layers)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    bool is_clear = true;
    for (const struct mntent *mount; table && is_clear && (mount = getmntent(table));)
        EACH (layer, layers)
            if (path_within(mount->mnt_dir, *layer) && !text_equal(mount->mnt_dir, *layer))
                is_clear =
                    fail("cannot stage writes to %s, because %s inside it is a mount point; grant "
                         "folders beside it, or use --write-mode direct",
                         *layer, mount->mnt_dir);
    if (table)
        endmntent(table);
    return is_clear;
}

static void warn_of_other_owner(const char *layer)
{
    struct stat info;
    if (stat(layer, &info) == 0 && S_ISDIR(info.st_mode) &&
        (info.st_uid != getuid() || info.st_gid != getgid()))
        say("%s has another owner or group than yours; a staged change to such a file fails with "
            "\"Value too large for defined data type\"",
            layer);
}

bool stage_find_layers(const Grant *grant, Strings *layers)
{
    *layers = (Strings){0};
    if (!grant->confined)
        return fail(
            "writes cannot be staged for a command that is not confined; use --write-mode direct");
    EACH (rule, grant->view) {
        bool is_storage = !rule->type || S_ISDIR(rule->type) || S_ISREG(rule->type);
        if (!(rule->ops & OPS_WRITING) || !is_storage ||
            (layers->count && path_within(rule->text, layers->at[layers->count - 1])))
            continue;
        PUSH(*layers, rule->text);
        warn_of_other_owner(rule->text);
    }
    return stage_check_no_mounts_inside(*layers);
}

const Grant *stage_widen(const Grant *grant)
{
    Grant *wide = memcpy(arena_alloc(sizeof *wide), grant, sizeof *wide);
    wide->view = list_concat(grant->view, (Entries){0});
    EACH (rule, wide->view)
        if (rule->ops & OPS_WRITING && (!rule->type || S_ISDIR(rule->type) || rule->ops & OP_EDIT))
            rule->ops |= OPS_WRITING;
    wide->view = rules_normalise(wide->view);
    return wide;
}

bool stage_fits_in_memory(void)
{
    return kernel_is_at_least(6, 6);
}

void stage_open(Stage *stage, Strings layers)
{
    *stage = (Stage){.began_ns = stamp_now()};
    EACH (path, layers)
        PUSH(stage->layers, (Layer){*path, -1});
    folder_index_open(&stage->index, layers, stage->began_ns);
    EACH (top, stage->index.folders)
        if (!S_ISDIR(top->stamp.mode))
            stamp_await(stage->began_ns); /* it is about to be copied */
}

const char *stage_upper(const Stage *stage, const Layer *layer)
{
    return text_format("%td/upper", layer - stage->layers.at);
}

bool stage_begin(Stage *stage, const Grant *grant, int store, int root)
{
    int64_t latest_ns = stage->began_ns;
    EACH (layer, stage->layers) {
        if (!stamp_at(store, stage_upper(stage, layer), &layer->copy))
            return fail_errno("cannot reach the staged writes");
        if (S_ISREG(layer->copy.mode))
            latest_ns = stamp_now();
        else if (layer - stage->layers.at < MOST_VIEWS)
            layer->view = open_without_links(root, grant_inside(grant, layer->path) + 1, O_PATH, 0);
    }
    folder_index_begin(&stage->index);
    stamp_await(latest_ns);
    return true;
}

void stage_close(Stage *stage)
{
    EACH (layer, stage->layers)
        fd_close(&layer->view);
}

int64_t stage_since(const Stage *stage, const char *path)
{
    return stage->baseline ? baseline_since(stage->baseline, path) : stage->began_ns;
}

const Stamp *stage_found(const Stage *stage, const char *path)
{
    if (!stage->baseline)
        return folder_index_find(&stage->index, path);
    const Origin *origin = baseline_find(stage->baseline, path);
    return origin && origin->is_certain && S_ISDIR(origin->real.mode) ? &origin->real : NULL;
}

bool stage_is_own_doing(const Stage *stage, const char *path, const Stamp *real)
{
    const Origin *origin = stage->baseline ? baseline_find(stage->baseline, path) : NULL;
    return origin && origin->own_ns == real->ctime_ns;
}

bool stage_had(const Stage *stage, const char *path)
{
    if (!stage->baseline)
        return folder_index_had(&stage->index, path);
    const Origin *origin = baseline_find(stage->baseline, path);
    return origin && origin->real.mode;
}

/* While the kernel remembers a name, the overlay shows the inode number of what was copied. */
uint64_t stage_origin(const Stage *stage, const Layer *layer, const char *path, const Stamp *staged)
{
    if (stage->baseline) {
        const Origin *origin = baseline_find(stage->baseline, path);
        return origin && origin->is_certain ? origin->real.inode : 0;
    }
    AUTO_FD fd =
        open_without_links(layer->view, path_relative(path, layer->path), O_PATH | O_NOFOLLOW, 0);
    Stamp seen;
    return stamp_at(fd, "", &seen) && seen.inode != staged->inode ? seen.inode : 0;
}

#include "monitor/sessions/uncover.h"

#include "base/fd.h"
#include "monitor/staging/upper.h"

const char *uncover_source(const Session *session, const char *path)
{
    EACH (layer, session->layers)
        if (path_within(path, *layer))
            return text_format("%td/upper%s", layer - session->layers.at, path + strlen(*layer));
    return NULL;
}

static int open_staged(const Session *session, int store, const char *path)
{
    return open_without_links(store, uncover_source(session, path), O_RDONLY | O_DIRECTORY, 0);
}

static bool unstage(const Session *session, int store, const char *path, int flags)
{
    AUTO_FD folder = open_staged(session, store, path_parent(path));
    return folder >= 0 && unlinkat(folder, path_name(path), flags) == 0;
}

/* In this order, the changes are the same after every step. */
bool uncover_folder(const Session *session, int store, const Replaced *folder)
{
    size_t marked = 0;
    bool is_merged = true;
    EACH (path, folder->deleted) {
        AUTO_FD above = open_staged(session, store, path_parent(*path));
        if (above < 0 || !upper_mark_deleted(above, path_name(*path)))
            break;
        marked++;
    }
    if (marked < folder->deleted.count) {
        while (marked > 0) /* in a folder that is not merged, they would be listed */
            unstage(session, store, folder->deleted.at[--marked], 0);
        return false;
    }
    EACH (path, folder->opaque) {
        AUTO_FD staged = open_staged(session, store, *path);
        is_merged = is_merged && staged >= 0 && upper_clear_opaque(staged);
    }
    return is_merged;
}

static bool uncover_once(const Session *session, int store, const Covers *covers)
{
    bool has_changed = false;
    EACH (copy, covers->copies)
        has_changed |= unstage(session, store, copy->path, 0);
    EACH (folder, covers->folders)
        has_changed |= unstage(session, store, *folder, AT_REMOVEDIR);
    EACH (folder, covers->replaced)
        has_changed |= uncover_folder(session, store, folder);
    return has_changed;
}

/* Merging a folder can show copies in it to be outdated. */
Covers uncover_at_rest(const Session *session, int store, int root, Baseline *baseline)
{
    Covers covers = baseline_update(baseline, store, root, session->layers);
    for (int pass = 0; pass < 2 && uncover_once(session, store, &covers); pass++)
        covers = baseline_update(baseline, store, root, session->layers);
    return covers;
}

Strings uncover_hidden(Covers covers)
{
    Strings paths = {0};
    EACH (copy, covers.copies)
        PUSH(paths, copy->path);
    EACH (folder, covers.replaced)
        EACH (path, folder->hidden)
            PUSH(paths, *path);
    paths_sort(&paths);
    return paths;
}

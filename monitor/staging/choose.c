#include "monitor/staging/choose.h"

#include "base/fd.h"
#include "monitor/staging/baseline.h"
#include "monitor/staging/git.h"

/* The last name stands for itself, as it may be a link. */
static const char *locate(const Journal *journal, const char *written)
{
    Places places = {0};
    places_find_own(&places);
    places.workspace = journal->workspace;
    const char *path = path_normalise(places_expand(&places, written));
    EACH (change, journal->changes)
        if (path_within(change->path, path))
            return path;
    return path_join(resolve(path_parent(path)).real, path_name(path));
}

static bool is_needed_for(const Change *change, const char *path)
{
    return path_within(path, change->path) && S_ISDIR(change->after) &&
           (change->is_silent || !change_is_in_place(change));
}

bool choose_changes(Journal *journal, Strings paths)
{
    Changes all = journal->changes;
    bool *is_chosen = arena_alloc(all.count + 1);
    if (!paths.count)
        return true;
    if (journal->phase != PHASE_STAGED)
        return fail("a commit was begun; `cordon commit %s`, with no paths, finishes it",
                    journal->job->id);
    EACH (written, paths) {
        const char *path = locate(journal, *written);
        bool has_change = false;
        EACH (change, all) {
            bool is_within = **written && path_within(change->path, path);
            has_change |= is_within;
            is_chosen[change - all.at] |= is_within || is_needed_for(change, path);
        }
        if (!has_change)
            return fail("nothing is staged at \"%s\"; paths start at the workspace, and `cordon "
                        "diff %s --summary` lists them",
                        *written, journal->job->id);
    }
    journal->changes = (Changes){0};
    EACH (change, all) {
        const Change *next = change + 1;
        if (is_chosen[change - all.at])
            PUSH(journal->changes, *change);
        /* A closed folder must be opened again for what stays staged in it. */
        while (change->is_silent && next < all.at + all.count && is_chosen[next - all.at])
            next++;
        if (!is_chosen[change - all.at] || (change->is_silent && next < all.at + all.count &&
                                            path_within(next->path, change->path)))
            PUSH(journal->held, *change);
    }
    return true;
}

bool choose_diff(const Journal *journal, Buffer *patch)
{
    AUTO_FD file = openat(journal->store, JOURNAL_DIFF, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER stored = {0};
    VEC(uint64_t) keys = {0};
    bool is_shown = true;
    if (file < 0 || !read_up_to(file, SIZE_MAX, &stored))
        return false;
    EACH (change, journal->changes) {
        const char *git_folder = git_folder_above(change->path, journal->workspace);
        PUSH(keys, baseline_key(git_folder ? git_folder : change->path));
    }
    SORT(keys, numbers_compare);
    for (size_t at = 0, length; at < stored.length; at += length) {
        const char *line = stored.data + at, *end = memchr(line, '\n', stored.length - at);
        length = end ? (size_t)(end + 1 - line) : stored.length - at;
        if (*line == *JOURNAL_DIFF_MARK) {
            uint64_t key = strtoull(line + 1, NULL, 16);
            is_shown =
                keys.count && bsearch(&key, keys.at, keys.count, sizeof key, numbers_compare);
        } else if (is_shown) {
            buffer_add(patch, line, length);
        }
    }
    return true;
}

#include "monitor/tools/walk.h"

#include "base/fd.h"
#include "base/tree.h"
#include "monitor/tools/reply.h"

enum { DEEPEST = 200 }; /* each level holds a descriptor */

static const char *const skipped_folders[] = {
    ".git", ".hg",  ".svn", "node_modules", "__pycache__",   ".venv",
    "venv", ".tox", ".nox", ".mypy_cache",  ".pytest_cache", ".ruff_cache",
};

typedef struct {
    Tool *tool;
    void (*visit)(void *, const Visit *);
    void *owner;
    int64_t depth;
    Buffer path;
    size_t unreadable, too_deep;
} Walk;

static bool is_skipped(const char *name)
{
    for (size_t i = 0; i < COUNT(skipped_folders); i++)
        if (text_equal(name, skipped_folders[i]))
            return true;
    return false;
}

/* A folder that may not be listed shows only the way to the granted paths below it. */
static bool names_in(const Walk *walk, int folder, Strings *names)
{
    const char *real = walk->path.data;
    if (access_ops(walk->tool, real) & OP_LIST)
        return tree_names(folder, ".", names);
    EACH (rule, walk->tool->rules)
        if (rule->ops & OPS_READING && path_within(rule->text, real) &&
            !text_equal(rule->text, real)) {
            const char *below = path_relative(rule->text, real);
            PUSH(*names, text_copy(below, strcspn(below, "/")));
        }
    paths_sort(names);
    return true;
}

static bool enter(Walk *walk, int above, const char *path, int64_t depth);

static void visit_name(Walk *walk, int folder, const char *name, int64_t depth)
{
    Visit visit = {folder, name, walk->path.data, .depth = depth};
    if (fstatat(folder, name, &visit.info, AT_SYMLINK_NOFOLLOW) < 0) {
        walk->unreadable += errno != ENOENT;
        return;
    }
    bool is_folder = S_ISDIR(visit.info.st_mode);
    if (access_hides(walk->tool, visit.real, is_folder))
        return;
    visit.is_skipped = is_folder && is_skipped(name);
    walk->visit(walk->owner, &visit);
    if (!is_folder || visit.is_skipped || depth == walk->depth || walk->tool->cut)
        return;
    if (depth == DEEPEST)
        walk->too_deep++;
    else if (!enter(walk, folder, name, depth + 1))
        walk->unreadable++;
}

static bool enter(Walk *walk, int above, const char *path, int64_t depth)
{
    AUTO_FD folder = open_without_links(above, path, O_PATH | O_DIRECTORY, 0);
    Strings names = {0};
    if (folder < 0 || !names_in(walk, folder, &names))
        return false;
    size_t length = walk->path.length;
    for (size_t i = 0; i < names.count && !walk->tool->cut; i++) {
        buffer_add_text(&walk->path, length > 1 ? "/" : "");
        buffer_add_text(&walk->path, names.at[i]);
        visit_name(walk, folder, names.at[i], depth);
        buffer_truncate(&walk->path, length);
    }
    return true;
}

bool walk_folder(Tool *tool, const Subject *start, int64_t depth,
                 void (*visit)(void *, const Visit *), void *owner)
{
    if (!access_check_walk(tool, start))
        return false;
    Walk walk = {tool, visit, owner, depth};
    buffer_add_text(&walk.path, start->found.real);
    bool has_entered = enter(&walk, AT_FDCWD, start->found.real, 1) || subject_fail_errno(start);
    buffer_free(&walk.path);
    reply_count(tool, "unreadable paths skipped", walk.unreadable);
    reply_count(tool, "folders nested too deeply to enter", walk.too_deep);
    return has_entered;
}

#include "monitor/sessions/open_files.h"

#include <ctype.h>
#include <limits.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/tree.h"

enum { MOST_DESCRIPTORS = 16384, MOST_BYTES = 1 << 20 };

static bool add_target(int folder, const char *link, Strings folders, Strings *paths)
{
    char target[PATH_MAX] = "";
    if (readlinkat(folder, link, target, sizeof target - 1) < 0)
        return false;
    EACH (each, folders)
        if (path_within(target, *each))
            PUSH(*paths, text_format("%s", target));
    return true;
}

Strings open_files_within(Strings folders)
{
    AUTO_FD proc = open("/proc", O_PATH | O_CLOEXEC);
    TreeBudget budget = {MOST_DESCRIPTORS, MOST_BYTES};
    Strings processes = {0}, paths = {0};
    tree_names(proc, ".", &processes);
    EACH (pid, processes) {
        Strings numbers = {0};
        if (!isdigit((unsigned char)**pid) ||
            !add_target(proc, path_join(*pid, "cwd"), folders, &paths))
            continue;
        add_target(proc, path_join(*pid, "exe"), folders, &paths);
        tree_names_within(proc, path_join(*pid, "fd"), 0, budget, &numbers);
        EACH (number, numbers)
            if (tree_budget_spend(&budget, 0))
                add_target(proc, text_format("%s/fd/%s", *pid, *number), folders, &paths);
    }
    paths_sort(&paths);
    return paths;
}

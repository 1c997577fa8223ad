#include "monitor/sessions/leftovers.h"

#include "base/fd.h"
#include "base/stamp.h"
#include "base/tree.h"
#include "base/warning.h"

enum { MOST_PATHS = 1024, MOST_BYTES = 1 << 20, DEEPEST = 16, MOST_SHOWN = 8 };

/* cordon itself makes links to granted paths there, and the folders on the way to them. */
static bool holds_more_than_links(int above, const char *name, int depth, TreeBudget *budget)
{
    Stamp stamp;
    Strings names = {0};
    if (stamp_at(above, name, &stamp) && S_ISLNK(stamp.mode))
        return false;
    AUTO_FD folder = open_without_links(above, name, O_PATH | O_DIRECTORY, 0);
    if (folder < 0 || depth == DEEPEST || !tree_names_within(folder, ".", 0, *budget, &names))
        return true;
    EACH (entry, names)
        if (!tree_budget_spend(budget, 0) ||
            holds_more_than_links(folder, *entry, depth + 1, budget))
            return true;
    return !names.count;
}

Strings leftovers_report(const Session *session)
{
    pid_t holder;
    TreeBudget budget = {MOST_PATHS, MOST_BYTES};
    Strings names = {0}, all = {0}, visible = {0};
    if (!session_is_open(session, &holder) || session->grant.policy.home.count)
        return all;
    AUTO_FD home =
        open(text_format("/proc/%d/root%s/" SESSION_SCRATCH "/home", holder, session->path),
             O_PATH | O_CLOEXEC);
    if (home < 0 || !tree_names_within(home, ".", 0, budget, &names))
        warning("not all that is discarded with the session's home is listed: %s",
                errno == E2BIG ? "there are too many names" : strerror(errno));
    EACH (name, names) {
        if (!holds_more_than_links(home, *name, 0, &budget))
            continue;
        PUSH(all, path_join("~", *name));
        if (**name != '.' && visible.count <= MOST_SHOWN)
            PUSH(visible, visible.count < MOST_SHOWN ? path_join("~", *name) : "and more");
    }
    if (visible.count)
        warning("discarded with the session's home: %s; --home NAME keeps a home",
                text_join(visible, ", "));
    return all;
}

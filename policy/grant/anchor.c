#include "policy/grant/anchor.h"

#include <errno.h>

#include "base/fd.h"
#include "policy/grant/drops.h"

/* The sandbox has a /proc of its own; the host's would show every other process. A ceiling may
 * list /dev, to let single devices be asked for. */
static const char *unusable(const Entry *entry, const Resolved *resolved, bool is_ceiling)
{
    int fd = fd_named(entry->text);
    if (fd > STDERR_FILENO)
        return text_format("a descriptor, not a path; pass it with --keep-fd %d", fd);
    if (fd >= 0)
        return "a standard stream, which the command has without a grant";
    if (!is_ceiling && text_equal(resolved->real, "/dev"))
        return "the sandbox has its own /dev; name a device, such as /dev/kvm";
    if (resolved->problem)
        return resolved->problem;
    if (!resolved->type && strchr(entry->text, '*'))
        return "does not exist; a path is not a pattern, so name the folder";
    return path_within(resolved->real, "/proc") ? "the sandbox has its own /proc" : NULL;
}

static void keep(Grant *grant, Entry entry, const Resolved *resolved, Entries *kept)
{
    entry.text = resolved->real;
    entry.type = resolved->type;
    PUSH(*kept, entry);
    EACH (link, resolved->links)
        PUSH(grant->links, *link);
}

/* Whoever can write a folder can plant links in it, so such links may not move a path. */
static const char *moved_by_link(const Grant *grant, const Resolved *resolved, Entries writable)
{
    const Link *link = resolved_escape(resolved, grant->places.workspace);
    if (text_equal(grant->places.workspace, "/"))
        link = NULL;
    /* A path that stays in the nearest such folder stays in those above it too. */
    EACH (followed, resolved->links) {
        const Entry *folder = link ? NULL : rules_nearest(writable, followed->path);
        if (folder && !text_equal(folder->text, "/"))
            link = resolved_escape(resolved, folder->text);
    }
    return link ? text_format("the link %s leads to %s; if that is meant, name the real path",
                              places_shorten(&grant->places, link->path), resolved->real)
                : NULL;
}

static const Link *link_in_workspace(const Grant *grant, const Resolved *resolved)
{
    const char *workspace = grant->places.workspace;
    EACH (link, resolved->links)
        if (path_within(link->path, workspace) && !path_within(grant->places.home, workspace))
            return link;
    return NULL;
}

/* A repository that ships out -> .git must not turn a ceiling's ./out into .git. Such a link may
 * lead only to what the ceiling allows without it. */
static Entries without_redirected(Grant *grant, Entries rules)
{
    Entries direct = {0}, linked = {0};
    EACH (rule, rules) {
        Resolved resolved =
            lookup(grant->places.lookups, places_expand(&grant->places, rule->spelled));
        Entries *list = link_in_workspace(grant, &resolved) ? &linked : &direct;
        PUSH(*list, *rule);
    }
    Entries allowed = rules_normalise(direct);
    EACH (rule, linked) {
        if (rule->ops & ~rules_ops_at(allowed, rule->text))
            drop(grant, rule,
                 text_format("a link leads it to %s; if that is meant, name the real path",
                             places_shorten(&grant->places, rule->text)));
        else
            PUSH(direct, *rule);
    }
    return direct;
}

static Entries anchor_operator_list(Grant *grant, Entries list, Entries writable, bool is_ceiling)
{
    Entries kept = {0};
    EACH (entry, list) {
        Resolved resolved =
            lookup(grant->places.lookups, places_expand(&grant->places, entry->text));
        const char *reason = unusable(entry, &resolved, is_ceiling);
        bool is_relative = *entry->text != '/' && *entry->text != '~';
        if (!reason)
            reason = moved_by_link(grant, &resolved, writable);
        if (!reason && is_relative && path_within(grant->places.home, resolved.real))
            reason = "this is the home folder or above it; to grant that, write ~ or the full path";
        if (reason)
            drop(grant, entry, reason);
        else
            keep(grant, *entry, &resolved, &kept);
    }
    return kept;
}

/* Sorted, and with nested folders kept, since a link may not leave any of them. */
static Entries writable_folders(const Grant *grant, Entries rules)
{
    Strings paths = {0};
    Entries folders = {0};
    EACH (rule, rules)
        if (rule->ops & OP_CREATE)
            PUSH(paths,
                 lookup(grant->places.lookups, places_expand(&grant->places, rule->text)).real);
    paths_sort(&paths);
    EACH (path, paths)
        PUSH(folders, (Entry){.text = *path});
    return folders;
}

void anchor_operator_paths(Grant *grant, Policy *policy, bool is_ceiling)
{
    Entries writable = is_ceiling ? writable_folders(grant, policy->fs) : (Entries){0};
    size_t known_links = grant->links.count;
    Entries *lists[] = {&policy->fs, &policy->unix_sockets, &policy->trusted, &policy->base_read,
                        &policy->rootfs};
    for (size_t i = 0; i < COUNT(lists); i++)
        *lists[i] = anchor_operator_list(grant, *lists[i], writable, is_ceiling);
    if (is_ceiling && grant->links.count > known_links) {
        policy->fs = without_redirected(grant, policy->fs);
        policy->base_read = without_redirected(grant, policy->base_read);
    }
    EACH (place, policy->workspace_at)
        place->text = path_normalise(place->text);
}

static Entries anchor_declared_list(Grant *grant, Entries list)
{
    Entries kept = {0};
    EACH (entry, list) {
        Resolved resolved =
            lookup(grant->places.lookups, places_expand(&grant->places, entry->text));
        const char *reason = unusable(entry, &resolved, false);
        /* A wide request is clamped, but a link to a wide place is not a request for it. */
        if (!reason && entry->ops && resolved_escape(&resolved, grant->places.workspace) &&
            !rules_ops_at(grant->allowed.fs, resolved.real))
            reason = grant->ceilings.was_chosen ? "a link that leaves the ceiling"
                                                : "a link that leaves the workspace";
        if (reason)
            drop(grant, entry, reason);
        else
            keep(grant, *entry, &resolved, &kept);
    }
    return kept;
}

void anchor_declared_paths(Grant *grant, Policy *declaration)
{
    declaration->fs = anchor_declared_list(grant, declaration->fs);
    declaration->unix_sockets = anchor_declared_list(grant, declaration->unix_sockets);
}

#include "monitor/plan/image.h"

#include "base/fd.h"
#include "base/tree.h"

/* Where the sandbox puts something else: the granted paths, and what cordon makes up. */
static Entries places_taken(const Sandbox *sandbox, const char *image)
{
    static const char *const made_up[] = {"/etc/passwd", "/etc/group",     "/etc/nsswitch.conf",
                                          "/etc/hosts",  "/etc/host.conf", "/etc/resolv.conf"};
    const char *own[] = {"/proc", "/dev", "/tmp", sandbox->spec.scratch, sandbox->spec.cwd};
    const Grant *grant = sandbox->grant;
    Entries taken = {0};
    for (size_t i = 0; i < COUNT(own); i++)
        if (own[i][1])
            PUSH(taken, (Entry){.text = own[i], .ops = OPS_ALL});
    for (size_t i = 0; i < COUNT(made_up); i++) {
        Resolved found = resolve(path_join(image, made_up[i] + 1));
        if (!S_ISREG(found.type) || found.links.count) /* a plain file is mounted over instead */
            PUSH(taken, (Entry){.text = made_up[i], .ops = OPS_ALL});
    }
    EACH (rule, grant->view)
        PUSH(taken, (Entry){.text = grant_inside(grant, rule->text), .ops = OPS_ALL});
    EACH (socket, grant->granted.unix_sockets)
        PUSH(taken, (Entry){.text = grant_inside(grant, socket->text), .ops = OPS_ALL});
    return rules_normalise(taken);
}

static bool show_folder(Sandbox *sandbox, Entries taken, const char *source, const char *target)
{
    Strings names;
    if (!tree_names(AT_FDCWD, source, &names))
        return (errno == EACCES && target[1]) || fail_errno("rootfs: cannot list %s", source);
    EACH (name, names) {
        const char *from = path_join(source, *name), *to = path_join(target, *name);
        Resolved found = resolve(from);
        bool is_on_the_way = rules_ops_below(taken, to);
        if (rules_ops_at(taken, to) ||
            (is_on_the_way && (found.links.count || !S_ISDIR(found.type))))
            continue;
        if (is_on_the_way && !show_folder(sandbox, taken, from, to))
            return false;
        if (found.links.count)
            PLAN(sandbox, STEP_LINK, to, found.links.at->target);
        else if (!is_on_the_way && (S_ISDIR(found.type) || S_ISREG(found.type)))
            PLAN(sandbox, STEP_BIND, to, from, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV, OPS_READING);
    }
    return true;
}

bool plan_image(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    const Entry *image = grant->allowed.rootfs.at;
    return !grant->allowed.rootfs.count ||
           show_folder(sandbox, places_taken(sandbox, image->text), image->text, "/");
}

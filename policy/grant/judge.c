/* Questions to a finished grant. */
#include "policy/grant/grant.h"
#include "policy/keys/kinds.h"

/* Indexed by `lack`. They are constants because a command can be refused without end. */
#define REASONS(prefix)                                                                          \
    {                                                                                            \
        prefix "neither the declaration nor the ceiling has it",                                 \
            prefix "the ceiling does not allow it", prefix "the declaration does not ask for it" \
    }
static const char *const path_reasons[] = REASONS("");
static const char *const host_reasons[] = REASONS("not in network: ");
static const char *const socket_reasons[] = REASONS("not in unix_sockets: ");

static size_t lack(const Grant *grant, bool is_asked, bool is_allowed)
{
    return is_allowed ? 2 : is_asked || grant->is_bare;
}

const char *grant_why_no_host(const Grant *grant, const char *host, unsigned port)
{
    return host_reasons[lack(grant, network_find(grant->asked.network, host, port),
                             network_find(grant->allowed.network, host, port))];
}

Answer grant_judge_socket(const Grant *grant, const char *path)
{
    const Key *key = key_named("unix_sockets");
    Entry socket = {.text = path};
    if (list_covers(key, grant->granted.unix_sockets, &socket))
        return (Answer){true, "granted by unix_sockets"};
    return (Answer){false,
                    socket_reasons[lack(grant, list_covers(key, grant->asked.unix_sockets, &socket),
                                        list_covers(key, grant->allowed.unix_sockets, &socket))]};
}

/* A run that writes nothing has no guards, but a wider one would have these. */
static const char *would_be_guarded(const Grant *grant, const char *path)
{
    EACH (file, grant->ceilings.files)
        if (text_equal(resolve_from_here(*file).real, path))
            return "it is a ceiling file";
    return grant->skill.folder && text_equal(grant->skill.manifest, path)
               ? "it is the skill's SKILL.md"
               : NULL;
}

/* Whether removing or replacing `path` would take a guarded path with it. */
static const Guard *guard_behind(const Grant *grant, const char *path)
{
    EACH (guard, grant->guards) {
        if (path_within(guard->path, path))
            return guard;
        EACH (link, guard->links)
            if (path_within(link->path, path))
                return guard;
    }
    return NULL;
}

static const char *overruled(const Grant *grant, Operation op, const char *path, bool is_folder)
{
    const char *glob;
    Verdict verdict = globs_judge(&grant->globs, path, is_folder, &glob);
    if (verdict == VERDICT_DENIED || (verdict == VERDICT_PROTECTED && op & OPS_WRITING))
        return text_format("it matches %s: %s", verdict == VERDICT_DENIED ? "deny" : "protect",
                           glob);
    const Guard *guard = grant_guard_over(grant, path);
    if (guard && (guard->is_hidden || op & OPS_WRITING))
        return text_format("it is %s%s", text_equal(guard->path, path) ? "" : "in ", guard->what);
    guard = op == OP_DELETE || (op & OPS_WRITING && !is_folder) ? guard_behind(grant, path) : NULL;
    return guard ? text_format("it leads to %s", guard->what) : NULL;
}

Answer grant_judge(const Grant *grant, Entries rules, Operation op, const char *path,
                   bool is_folder)
{
    const char *reason = overruled(grant, op, path, is_folder);
    if (reason)
        return (Answer){false, reason, .is_final = true};
    /* Making and removing a name are done to the folder that holds it. */
    const Entry *own = rules_nearest(rules, path);
    bool is_target = own && !own->type && text_equal(own->text, path);
    const char *subject =
        op == OP_DELETE || (op == OP_CREATE && !is_target) ? path_parent(path) : path;
    const Entry *rule = rules_nearest(rules, subject);
    if (rule && rule->ops & op)
        return (Answer){true, rule->key
                                  ? text_format("granted by %s: %s", rule->key->name, rule->spelled)
                                  : text_format("%s is always readable", rule->spelled)};
    if (own && own->ops & op)
        return (Answer){false, "a granted path can be written but not replaced; grant its folder"};
    if (op & OPS_WRITING && (reason = would_be_guarded(grant, path)))
        return (Answer){false, reason, .is_final = true};
    bool is_asked = rules_ops_at(rules_normalise(grant->asked.fs), subject) & op;
    return (Answer){
        false, path_reasons[lack(grant, is_asked, rules_ops_at(grant->allowed.fs, subject) & op)]};
}

bool grant_shows(const Grant *grant, const char *path)
{
    return !grant->confined || rules_ops_at(grant->view, path);
}

bool grant_shows_link(const Grant *grant, const Link *link)
{
    EACH (known, grant->links)
        if (text_equal(known->path, link->path) && rules_ops_within(grant->view, known->leads_to))
            return true;
    return grant_shows(grant, link->path);
}

const char *grant_inside(const Grant *grant, const char *path)
{
    const char *workspace = grant->places.workspace;
    if (!grant->confined || !grant->allowed.workspace_at.count || !path_within(path, workspace))
        return path;
    return path_join(grant->allowed.workspace_at.at->text, path_relative(path, workspace));
}

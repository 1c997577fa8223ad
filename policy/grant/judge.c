#include "policy/grant/judge.h"

#include "policy/keys/lists.h"

/* Indexed by side_lacking. Constants, because a traced command can be refused any number of times.
 */
#define REASONS(prefix)                                                                           \
    {                                                                                             \
        prefix "neither the declaration nor the ceiling has it",                                  \
            prefix "the ceiling does not allow it", prefix "the declaration does not ask for it", \
            prefix "it is outside the grant"                                                      \
    }
static const char *const path_reasons[] = REASONS("");
static const char *const host_reasons[] = REASONS("not in network: ");
static const char *const socket_reasons[] = REASONS("not in unix_sockets: ");

static size_t side_lacking(const Grant *grant, bool is_asked, bool is_allowed)
{
    if (!is_allowed && !grant->ceilings.was_chosen)
        return 3; /* there is no ceiling to blame */
    return is_allowed ? 2 : is_asked || grant->is_bare;
}

const char *grant_why_no_host(const Grant *grant, const char *host, unsigned port)
{
    return host_reasons[side_lacking(grant, network_find(grant->asked.network, host, port),
                                     network_find(grant->allowed.network, host, port))];
}

Answer grant_judge_socket(const Grant *grant, const char *path)
{
    const Key *key = key_named("unix_sockets");
    Entry socket = {.text = path};
    if (list_covers(key, grant->granted.unix_sockets, &socket))
        return (Answer){true, "granted by unix_sockets"};
    return (Answer){
        false,
        socket_reasons[side_lacking(grant, list_covers(key, grant->asked.unix_sockets, &socket),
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

const char *grant_glob_refusal(const Grant *grant, Operation op, const char *path, bool is_folder)
{
    const char *glob;
    Verdict verdict = globs_judge(&grant->globs, path, is_folder, &glob);
    if (verdict == VERDICT_FREE || (verdict == VERDICT_PROTECTED && !(op & OPS_WRITING)))
        return NULL;
    return text_format("it matches %s: %s", verdict == VERDICT_DENIED ? "deny" : "protect", glob);
}

/* A command gets a /proc of its own. The host's holds other processes' arguments and variables. */
static bool is_host_proc(Actor actor, const char *path)
{
    return actor == BY_FILE_TOOL && path_within(path, "/proc");
}

bool grant_hides_from_tools(const Grant *grant, const char *path, bool is_folder)
{
    const Guard *guard = grant_guard_over(grant, path);
    return (guard && guard->is_hidden) || is_host_proc(BY_FILE_TOOL, path) ||
           globs_judge(&grant->globs, path, is_folder, NULL) == VERDICT_DENIED;
}

/* Writing a file or link named .git would lead git away from the protected .git/hooks. A command is
 * kept only from a file that was there when it started. */
static bool redirects_glob(const Globs *globs, Actor actor, Operation op, const char *path)
{
    if (actor == BY_COMMAND)
        return op != OP_CREATE && strings_have(globs->files, path) && globs_lead_below(globs, path);
    EACH (link, globs->links)
        if (text_equal(link->path, path))
            return true;
    return globs_lead_below(globs, path);
}

/* What no rule can allow. */
static const char *overruled(const Grant *grant, Actor actor, Operation op, const char *path,
                             bool is_folder)
{
    if (is_host_proc(actor, path))
        return "the host's /proc is never granted";
    const char *reason = grant_glob_refusal(grant, op, path, is_folder);
    if (reason)
        return reason;
    const Guard *guard = grant_guard_over(grant, path);
    if (guard && (guard->is_hidden || op & OPS_WRITING))
        return text_format("it is %s%s", text_equal(guard->path, path) ? "" : "in ", guard->what);
    guard = op == OP_DELETE || (op & OPS_WRITING && !is_folder) ? guard_behind(grant, path) : NULL;
    return guard ? text_format("it leads to %s", guard->what) : NULL;
}

Answer grant_judge(const Grant *grant, Actor actor, Operation op, const char *path, bool is_folder)
{
    Entries rules = actor == BY_FILE_TOOL ? grant->tool_view : grant->view;
    const char *reason = overruled(grant, actor, op, path, is_folder);
    if (reason)
        return (Answer){false, reason, .is_final = true};
    /* Making and removing a name are done to the folder that holds it. */
    const Entry *own = rules_nearest(rules, path);
    bool is_target = own && !own->type && text_equal(own->text, path);
    const char *subject =
        op == OP_DELETE || (op == OP_CREATE && !is_target) ? path_parent(path) : path;
    const Entry *rule = rules_nearest(rules, subject);
    bool is_granted = rule && rule->ops & op;
    if (is_granted && op & OPS_WRITING && !is_folder &&
        redirects_glob(&grant->globs, actor, op, path))
        return (Answer){false, "a deny or protect glob passes through this name", .is_final = true,
                        .needs_folder = true};
    if (is_granted)
        return (Answer){true, "granted", .rule = rule};
    if (own && own->ops & op)
        return (Answer){false, "a granted path can be written but not replaced; grant its folder"};
    if (op & OPS_WRITING && (reason = would_be_guarded(grant, path)))
        return (Answer){false, reason, .is_final = true};
    bool is_asked = rules_ops_at(grant->asked_rules, subject) & op;
    return (Answer){
        false,
        path_reasons[side_lacking(grant, is_asked, rules_ops_at(grant->allowed.fs, subject) & op)]};
}

Answer answer_naming_rule(Answer answer)
{
    const Entry *rule = answer.rule;
    if (rule)
        answer.reason = rule->key ? text_format("granted by %s: %s", rule->key->name, rule->spelled)
                                  : text_format("%s is always readable", rule->spelled);
    return answer;
}

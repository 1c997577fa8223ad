#include "monitor/plan/brokered_etc.h"

#include "base/fd.h"
#include "ipc/broker_messages.h"
#include "monitor/plan/etc.h"
#include "policy/grant/judge.h"

static void make_up(Sandbox *sandbox, BrokeredFiles *files, const char *name, const char *text)
{
    MadeUp made_up = {name, path_join(sandbox->spec.scratch, path_name(name))};
    PLAN(sandbox, STEP_FILE, made_up.file, text, .ops = OP_READ);
    PUSH(files->made_up, made_up);
}

static const char *account(const Sandbox *sandbox, uid_t uid)
{
    return text_format("%s:x:%u:%u::%s:/bin/sh\n", sandbox->user, uid, sandbox->spec.outer_gid,
                       sandbox->home);
}

/* The first line for a name or an id counts. A file that is granted by name is meant as it is. */
static void plan_users(Sandbox *sandbox, BrokeredFiles *files)
{
    const char *const name = "/etc/passwd";
    const Entry *rule = rules_nearest(sandbox->grant->view, name);
    uid_t uid = sandbox->spec.outer_uid;
    if (rules_ops_at(sandbox->needs.masks.rules, name) ||
        (rule && (text_equal(rule->text, name) || rule->ops & OP_EDIT)))
        return;
    const char *hosts = read_small_file(AT_FDCWD, name);
    make_up(sandbox, files, name,
            text_format("%s%s%s", account(sandbox, uid),
                        uid ? "" : account(sandbox, UID_IN_PLACE_OF_ROOT), hosts ? hosts : ""));
}

/* As they would be with namespaces. The host's are closed, or describe another network. */
static void plan_resolver(Sandbox *sandbox, BrokeredFiles *files)
{
    const char *const settings = "/etc/resolv.conf";
    Sandbox other = *sandbox;
    other.spec.steps = (typeof(other.spec.steps)){0};
    plan_etc(&other);
    EACH (step, other.spec.steps)
        if (text_starts(step->target, "/etc/host") || text_equal(step->target, settings))
            make_up(sandbox, files, step->target, step->source);
    if (!sandbox->spec.has_relay && !grant_shows(sandbox->grant, settings))
        make_up(sandbox, files, settings, ""); /* which means what a missing one does */
}

void brokered_etc_plan(Sandbox *sandbox, BrokeredFiles *files)
{
    plan_users(sandbox, files);
    if (!sandbox->spec.has_host_network)
        plan_resolver(sandbox, files);
}

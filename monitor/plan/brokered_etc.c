#include "monitor/plan/brokered_etc.h"

#include "base/fd.h"
#include "ipc/broker_messages.h"
#include "monitor/plan/etc.h"
#include "monitor/plan/git_config.h"
#include "monitor/plan/trust.h"
#include "policy/grant/judge.h"

/* One that can be changed stays the host's, or an edit would save the made-up text over it. */
static void stand_in(const Grant *grant, BrokeredFiles *files, MadeUp made_up)
{
    unsigned ops = rules_ops_at(grant->view, made_up.name) |
                   rules_ops_at(grant->view, resolve(made_up.name).real);
    if (!(ops & OPS_WRITING))
        PUSH(files->made_up, made_up);
}

static void make_up(Sandbox *sandbox, BrokeredFiles *files, const char *name, const char *text)
{
    const char *file = path_join(sandbox->spec.scratch, path_name(name));
    PLAN(sandbox, STEP_FILE, file, text, .attributes = 0644, .ops = OP_READ);
    stand_in(sandbox->grant, files, (MadeUp){name, file});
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
    if (rules_ops_at(sandbox->needs.masks.rules, name) || (rule && text_equal(rule->text, name)))
        return;
    const char *hosts = read_small_file(AT_FDCWD, name);
    make_up(sandbox, files, name,
            text_format("%s%s%s", account(sandbox, uid),
                        uid ? "" : account(sandbox, UID_IN_PLACE_OF_ROOT), hosts ? hosts : ""));
}

/* As they would be with namespaces. The host's are closed, or describe another network. */
static void plan_resolver(Sandbox *sandbox, BrokeredFiles *files)
{
    Sandbox other = *sandbox;
    other.spec.steps = (typeof(other.spec.steps)){0};
    plan_etc(&other);
    EACH (step, other.spec.steps)
        if (text_starts(step->target, "/etc/host") || text_equal(step->target, "/etc/resolv.conf"))
            make_up(sandbox, files, step->target, step->source);
}

/* For clients that read no variable, as libgit2 does, or have lost them. */
static void plan_usual_names(const Sandbox *sandbox, BrokeredFiles *files)
{
    const char *bundle;
    Strings names = trust_bundle_names(sandbox, &bundle);
    EACH (name, names)
        stand_in(sandbox->grant, files, (MadeUp){*name, bundle});
    if (sandbox->git_config && !grant_shows(sandbox->grant, GIT_SYSTEM_FILE))
        stand_in(sandbox->grant, files, (MadeUp){GIT_SYSTEM_FILE, sandbox->git_config});
}

void brokered_etc_plan(Sandbox *sandbox, BrokeredFiles *files)
{
    plan_usual_names(sandbox, files);
    plan_users(sandbox, files);
    if (!sandbox->spec.has_host_network)
        plan_resolver(sandbox, files);
}

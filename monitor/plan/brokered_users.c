#include "monitor/plan/brokered_users.h"

#include "base/fd.h"
#include "ipc/broker_messages.h"

static const char *account(const Sandbox *sandbox, uid_t uid)
{
    return text_format("%s:x:%u:%u::%s:/bin/sh\n", sandbox->user, uid, sandbox->spec.outer_gid,
                       sandbox->home);
}

/* The first line for a name or an id counts. A file that is granted by name is meant as it is. */
void brokered_users_plan(Sandbox *sandbox, BrokeredFiles *files)
{
    MadeUp users = {"/etc/passwd", path_join(sandbox->spec.scratch, "passwd")};
    const Entry *rule = rules_nearest(sandbox->grant->view, users.name);
    uid_t uid = sandbox->spec.outer_uid;
    if (rules_ops_at(sandbox->needs.masks.rules, users.name) ||
        (rule && (text_equal(rule->text, users.name) || rule->ops & OP_EDIT)))
        return;
    const char *hosts = read_small_file(AT_FDCWD, users.name);
    PLAN(sandbox, STEP_FILE, users.file,
         text_format("%s%s%s", account(sandbox, uid),
                     uid ? "" : account(sandbox, UID_IN_PLACE_OF_ROOT), hosts ? hosts : ""),
         .ops = OP_READ);
    PUSH(files->made_up, users);
}

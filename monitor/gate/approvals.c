#include "monitor/gate/approvals.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/tree.h"
#include "monitor/jobs/state.h"

#define FOLDER "approvals"
enum { REQUESTS_MAX = 256 };

/* A time too far ahead means that the clock was set back. */
static bool has_expired(const cJSON *request)
{
    double left = json_get_number(request, "expires_ms", 0) - (double)wall_clock_ms();
    return left <= 0 || left > APPROVAL_LIFETIME_MS + 60000;
}

/* Removes what has expired or is damaged, which can only ever refuse a run. */
static cJSON *load_all(int folder)
{
    Strings ids;
    if (!tree_names(folder, ".", &ids)) {
        fail_errno("cannot list %s", state_path(FOLDER));
        return NULL;
    }
    cJSON *all = must_have(cJSON_CreateArray());
    EACH (id, ids) {
        cJSON *request = state_is_id(*id) ? state_read(folder, *id, *id) : NULL;
        if (request && !has_expired(request)) {
            json_set(json_append(all, request), "approval", json_text(*id));
            continue;
        }
        if (request || !state_is_id(*id) || errno == EBADMSG)
            unlinkat(folder, *id, 0);
        cJSON_Delete(request);
    }
    return all;
}

static bool save(int folder, const char *id, cJSON *request, bool is_approved)
{
    json_set(request, "approved", cJSON_CreateBool(is_approved));
    json_set(request, "expires_ms",
             cJSON_CreateNumber((double)(wall_clock_ms() + APPROVAL_LIFETIME_MS)));
    return tree_replace_file(folder, id, json_exact_line(request)) ||
           fail_errno("cannot save the request in %s", state_path(FOLDER));
}

static bool is_approved_request(const cJSON *request)
{
    return cJSON_IsTrue(cJSON_GetObjectItem(request, "approved"));
}

static void make_room(int folder, const cJSON *all)
{
    int excess = cJSON_GetArraySize(all) + 1 - REQUESTS_MAX;
    for (const cJSON *oldest = all->child; oldest && excess > 0; oldest = oldest->next)
        if (!is_approved_request(oldest) &&
            unlinkat(folder, json_get_text(oldest, "approval"), 0) == 0)
            excess--;
}

bool approvals_claim(const cJSON *request, bool may_wait, const char **id, bool *is_approved)
{
    AUTO_FD folder = state_lock(FOLDER);
    AUTO_JSON *all = folder < 0 ? NULL : load_all(folder);
    *is_approved = false;
    if (!all)
        return false;
    for (const cJSON *known = all->child; known; known = known->next) {
        if (!cJSON_Compare(cJSON_GetObjectItem(known, "identity"),
                           cJSON_GetObjectItem(request, "identity"), true))
            continue;
        *is_approved = is_approved_request(known);
        *id = *is_approved || may_wait ? json_get_text(known, "approval") : NULL;
        return !*is_approved || (unlinkat(folder, *id, 0) == 0 && fsync(folder) == 0) ||
               fail_errno("cannot use up the approval");
    }
    if (!may_wait)
        return true;
    AUTO_JSON *pending = must_have(cJSON_Duplicate(request, true));
    make_room(folder, all);
    *id = text_format("%08" PRIx64 "%s", wall_clock_ms() / 1000, random_name(8));
    return save(folder, *id, pending, false);
}

cJSON *approvals_grant(const char *id)
{
    AUTO_FD folder = state_lock(FOLDER);
    AUTO_JSON *all = folder < 0 ? NULL : load_all(folder);
    for (cJSON *request = all ? all->child : NULL; request; request = request->next)
        if (text_equal(json_get_text(request, "approval"), id))
            return save(folder, id, request, true) ? cJSON_DetachItemViaPointer(all, request)
                                                   : NULL;
    if (all)
        fail("no request %s is pending: it has expired, has been used or never was; `cordon "
             "approvals get` lists them",
             id);
    return NULL;
}

cJSON *approvals_list(void)
{
    if (access(state_path(FOLDER), F_OK) < 0)
        return must_have(cJSON_CreateArray());
    AUTO_FD folder = state_lock(FOLDER);
    return folder < 0 ? NULL : load_all(folder);
}

#include "monitor/sessions/own_globs.h"

#include "base/fd.h"
#include "base/tree.h"
#include "monitor/jobs/job.h"
#include "monitor/jobs/state.h"
#include "monitor/plan/matches.h"
#include "monitor/staging/baseline.h"
#include "policy/keys/glob_lists.h"

/* A record has "lists" of globs at first, and then the "keys" of the paths that appeared. */
#define PREFIX "globs-"

static struct {
    const Grant *grant; /* NULL if it has no globs of its own */
    const char *record;
    Globs globs;
    Strings before;
} own;

static void add_own_lists(Entries granted, Entries sessions, Entries *lists)
{
    EACH (list, granted) {
        bool is_own = true;
        EACH (known, sessions)
            is_own &= !text_equal(text_join(known->words, "\n"), text_join(list->words, "\n"));
        if (is_own)
            PUSH(*lists, *list);
    }
}

static Strings find_matches(void)
{
    Entries matches = matches_find(&own.globs, own.grant->view).masks;
    Strings paths = {0};
    EACH (match, matches)
        PUSH(paths, match->text);
    paths_sort(&paths);
    return paths;
}

static bool save(const Session *session, const cJSON *json)
{
    AUTO_FD store = openat(session->folder, JOB_STAGED, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return store >= 0 && (json ? tree_replace_file(store, own.record, json_exact_line(json))
                               : unlinkat(store, own.record, 0) == 0);
}

bool own_globs_begin(const Session *session, const Grant *grant)
{
    Entries lists = {0};
    add_own_lists(grant->granted.deny, session->grant.policy.deny, &lists);
    add_own_lists(grant->granted.protect, session->grant.policy.protect, &lists);
    if (!lists.count)
        return true;
    own.grant = grant;
    own.record = text_format(PREFIX "%s", random_name(12));
    own.globs = globs_compile(&(Policy){.protect = lists}, &grant->places);
    own.before = find_matches();
    AUTO_JSON *json = json_document();
    cJSON *stored = json_set(json, "lists", cJSON_CreateArray());
    EACH (list, lists)
        json_set(json_append(stored, cJSON_CreateObject()), "globs",
                 cJSON_CreateStringArray(list->words.at, (int)list->words.count));
    return save(session, json) || fail_errno("cannot record the command's deny and protect globs");
}

static const char *key_of(const char *path)
{
    return text_format("%016jx", (uintmax_t)baseline_key(path));
}

/* A failure leaves the globs, which refuse more. */
void own_globs_finish(const Session *session)
{
    if (!own.grant)
        return;
    Strings now = find_matches();
    AUTO_JSON *json = json_document();
    cJSON *keys = json_set(json, "keys", cJSON_CreateArray());
    EACH (path, now)
        if (!paths_find(own.before, *path))
            json_append(keys, json_text(key_of(*path)));
    save(session, keys->child ? json : NULL);
}

static bool read_records(int store, Entries *lists, Strings *keys)
{
    Strings names = {0};
    if (!tree_names(store, ".", &names))
        return fail_errno("cannot list the staged changes");
    EACH (name, names) {
        AUTO_JSON *json =
            text_starts(*name, PREFIX) ? state_read(store, *name, *name) : json_document();
        if (!json)
            return false;
        const cJSON *stored = cJSON_GetObjectItem(json, "lists");
        Strings found = json_get_strings(json, "keys");
        for (const cJSON *list = stored ? stored->child : NULL; list; list = list->next)
            PUSH(*lists, (Entry){.words = json_get_strings(list, "globs")});
        EACH (key, found)
            PUSH(*keys, *key);
    }
    paths_sort(keys);
    return true;
}

static bool has_appeared(Strings keys, const char *path)
{
    for (; keys.count && !text_equal(path, "/"); path = path_parent(path))
        if (paths_find(keys, key_of(path)))
            return true;
    return false;
}

bool own_globs_judge(const Grant *sessions_grant, int store, Changes *changes)
{
    Entries lists = {0};
    Strings keys = {0};
    if (!read_records(store, &lists, &keys))
        return false;
    Globs globs = globs_compile(&(Policy){.protect = lists}, &sessions_grant->places);
    EACH (change, *changes) {
        const void *mark = arena_mark();
        if (!change->refusal && !change->is_silent && change->after &&
            (has_appeared(keys, change->path) ||
             (lists.count &&
              globs_judge(&globs, change->path, S_ISDIR(change->after), NULL) != VERDICT_FREE)))
            change->refusal = "it matches the deny or protect of a command that may have made it";
        arena_release(mark);
    }
    return true;
}

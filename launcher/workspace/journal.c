#include "launcher/workspace/journal.h"

#include <inttypes.h>
#include <sys/file.h>

#include "base/fd.h"
#include "base/tree.h"
#include "launcher/jobs/state.h"

#define LIST "changes.json"
#define PROGRESS "progress.json"

static const char *const phase_names[] = {"staged",    "preparing", "removing", "placing",
                                          "committed", "discarded", "empty"};

/* Names are stored as their own bytes, UTF-8 or not, and large numbers as text. */
static cJSON *change_json(const Change *change)
{
    const Stamp *before = &change->before;
    cJSON *json = must_have(cJSON_CreateObject());
    json_set(json, "path", cJSON_CreateString(change->path));
    json_set(
        json, "before",
        json_text(text_format("%u %" PRIu64 " %" PRId64 " %" PRId64 " %" PRId64, before->mode,
                              before->inode, before->size, before->mtime_ns, before->ctime_ns)));
    json_set(json, "after", json_text(text_format("%u %" PRId64, change->after, change->size)));
    json_set(json, "silent", cJSON_CreateBool(change->is_silent));
    json_set(json, "source",
             change->source ? cJSON_CreateString(change->source) : cJSON_CreateNull());
    json_set(json, "refusal", json_text(change->refusal));
    return json;
}

bool journal_write_list(const Journal *journal)
{
    AUTO_JSON *json = json_document();
    json_set(json, "workspace", cJSON_CreateString(journal->workspace));
    cJSON *list = json_set(json, "changes", cJSON_CreateArray());
    EACH (change, journal->changes)
        json_append(list, change_json(change));
    return tree_replace_file(journal->store, LIST, json_exact_line(json)) ||
           fail_errno("cannot save the list of changes");
}

static bool read_change(const cJSON *json, Change *change)
{
    char *before = (char *)json_get_text(json, "before"),
         *after = (char *)json_get_text(json, "after");
    *change = (Change){
        .path = json_get_text(json, "path"),
        .is_silent = cJSON_IsTrue(cJSON_GetObjectItem(json, "silent")),
        .source = json_get_text(json, "source"),
        .refusal = json_get_text(json, "refusal"),
    };
    if (!before || !after || !change->path ||
        !text_equal(change->path, path_normalise(change->path)))
        return false;
    change->before.mode = (mode_t)strtoul(before, &before, 10);
    change->before.inode = strtoull(before, &before, 10);
    change->before.size = strtoll(before, &before, 10);
    change->before.mtime_ns = strtoll(before, &before, 10);
    change->before.ctime_ns = strtoll(before, &before, 10);
    change->after = (mode_t)strtoul(after, &after, 10);
    change->size = strtoll(after, &after, 10);
    return !*before && !*after && (change->source || !change->after || S_ISDIR(change->after));
}

static const char *shown(const Journal *journal, const char *name)
{
    return state_path(text_format("jobs/%s/%s", journal->job->id, name));
}

bool journal_read_list(Journal *journal)
{
    if (journal->phase >= PHASE_COMMITTED)
        return true;
    AUTO_JSON *json = state_read(journal->store, LIST, shown(journal, JOB_STAGED "/" LIST));
    if (!json)
        return errno == ENOENT;
    const cJSON *list = cJSON_GetObjectItem(json, "changes");
    bool is_sound = cJSON_IsArray(list) && (journal->workspace = json_get_text(json, "workspace"));
    for (const cJSON *item = is_sound ? list->child : NULL; item && is_sound; item = item->next) {
        Change change;
        is_sound = read_change(item, &change);
        PUSH(journal->changes, change);
    }
    if (is_sound)
        return true;
    journal->changes.count = 0;
    return fail("%s is damaged; `cordon discard %s` drops the changes",
                shown(journal, JOB_STAGED "/" LIST), journal->job->id);
}

static bool read_phase(Journal *journal)
{
    AUTO_JSON *json = state_read(journal->job->folder, PROGRESS, shown(journal, PROGRESS));
    if (!json && errno == ENOENT)
        return journal->store >= 0 ||
               fail("job %s has no staged changes; they come from --write-mode staged",
                    journal->job->id);
    const char *name = json_get_text(json, "phase");
    for (size_t i = 0; name && i < COUNT(phase_names); i++) {
        journal->phase = (Phase)i;
        if (text_equal(name, phase_names[i]))
            return true;
    }
    return json && fail("%s is damaged", shown(journal, PROGRESS));
}

bool journal_open(const Job *job, Journal *journal)
{
    *journal = (Journal){
        .job = job, .store = openat(job->folder, JOB_STAGED, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (job_is_running(job))
        return fail_with(EXIT_UNFINISHED, "job %s is still running; `cordon watch %s` waits for it",
                         job->id, job->id);
    if (journal->store >= 0 ? flock(journal->store, LOCK_EX) < 0 : errno != ENOENT)
        return fail_errno("cannot open %s", shown(journal, JOB_STAGED));
    return read_phase(journal);
}

bool journal_advance(Journal *journal, Phase phase)
{
    AUTO_JSON *json = json_document();
    json_set(json, "phase", json_text(phase_names[phase]));
    if (!tree_replace_file(journal->job->folder, PROGRESS, json_line(json)))
        return fail_errno("cannot write the journal");
    journal->phase = phase;
    return fsync(journal->job->folder) == 0 || fail_errno("cannot write the journal");
}

/* If the disk is too full for the journal, the store goes first, which makes room. */
bool journal_settle(Journal *journal, Phase phase)
{
    bool is_recorded = journal_advance(journal, phase);
    if (!is_recorded && errno != ENOSPC && errno != EDQUOT)
        return false;
    unlinkat(journal->store, LIST, 0);
    fd_close(&journal->store);
    return (tree_remove(journal->job->folder, JOB_STAGED) ||
            fail_errno("cannot remove the staged changes")) &&
           (is_recorded || journal_advance(journal, phase));
}

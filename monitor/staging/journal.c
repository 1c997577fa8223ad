#include "monitor/staging/journal.h"

#include <inttypes.h>
#include <sys/file.h>

#include "base/contents.h"
#include "base/fd.h"
#include "base/tree.h"
#include "monitor/jobs/state.h"
#include "monitor/staging/cancel.h"

#define LIST "changes.json"
#define RESERVE "reserve"
enum { RESERVE_SIZE = 256 << 10 };

static const char *const phase_names[] = {"staged",    "preparing", "swapping", "restoring",
                                          "finishing", "removing",  "placing",  "committed",
                                          "discarded", "empty"};

const char *journal_path(const Journal *journal, const char *name)
{
    const char *id = journal->job->id;
    return state_path(text_starts(id, JOURNAL_SESSION)
                          ? text_format("sessions/%s/%s", id + strlen(JOURNAL_SESSION), name)
                          : text_format("jobs/%s/%s", id, name));
}

void journal_reserve(const Journal *journal)
{
    AUTO_FD file = openat(journal->store, RESERVE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    fallocate(file, 0, 0, RESERVE_SIZE);
}

void journal_release_reserve(const Journal *journal)
{
    unlinkat(journal->store, RESERVE, 0);
}

void journal_redact(Journal *journal, const Redactor *redactor)
{
    for (size_t i = 0; redactor->needles.count && i < journal->changes.count; i++) {
        Change *change = &journal->changes.at[i];
        const char *name = path_relative(change->path, journal->workspace);
        const char *shown = redact_text(redactor, name);
        change->shown = text_equal(shown, name) ? NULL : shown;
        change->refusal = change->refusal ? redact_text(redactor, change->refusal) : NULL;
    }
}

static cJSON *versioned_document(void)
{
    cJSON *json = json_document();
    json_set(json, "version", cJSON_CreateNumber(JOURNAL_VERSION));
    return json;
}

/* As text, because JSON's numbers are too small. */
static cJSON *stamp_json(const Stamp *stamp)
{
    return json_text(text_format(
        "%u %" PRIu64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %u", stamp->mode,
        stamp->inode, stamp->size, stamp->mtime_ns, stamp->ctime_ns, stamp->born_ns, stamp->links));
}

/* Version 1 lacks the last two. */
static bool read_stamp(const cJSON *json, Stamp *stamp)
{
    char *text = cJSON_GetStringValue(json);
    if (!text)
        return false;
    stamp->mode = (mode_t)strtoul(text, &text, 10);
    stamp->inode = strtoull(text, &text, 10);
    stamp->size = strtoll(text, &text, 10);
    stamp->mtime_ns = strtoll(text, &text, 10);
    stamp->ctime_ns = strtoll(text, &text, 10);
    stamp->born_ns = strtoll(text, &text, 10);
    stamp->links = (unsigned)strtoul(text, &text, 10);
    return !*text;
}

/* A name is stored as its own bytes, UTF-8 or not. One that holds a secret stays out of the record,
 * and is kept as the staged files' own names are: in the store, as a link's target. */
static bool store_name(const Journal *journal, cJSON *json, const char *field, const char *name,
                       bool holds_secret)
{
    if (!name || !holds_secret)
        return json_set(json, field, name ? cJSON_CreateString(name) : cJSON_CreateNull());
    const char *link = text_format("name-%s", random_name(16));
    json_set(json_set(json, field, cJSON_CreateObject()), "link", json_text(link));
    return symlinkat(name, journal->store, link) == 0;
}

static const char *read_name(const Journal *journal, const cJSON *json, const char *field)
{
    const char *link = json_get_text(cJSON_GetObjectItem(json, field), "link");
    if (!link)
        return json_get_text(json, field);
    AUTO_FD fd = strchr(link, '/') ? -1 : contents_open(journal->store, link, S_IFLNK);
    AUTO_BUFFER name = {0};
    return contents_read(fd, S_IFLNK, 0, &name) ? buffer_keep(&name) : NULL;
}

static bool add_change(const Journal *journal, const Change *change, cJSON *list)
{
    cJSON *json = json_append(list, cJSON_CreateObject());
    json_set(json, "before", stamp_json(&change->before));
    json_set(json, "after", json_text(text_format("%u %" PRId64, change->after, change->size)));
    if (change->is_silent || change->is_mode_only)
        json_set(json, change->is_silent ? "silent" : "mode_only", cJSON_CreateTrue());
    if (change->refusal)
        json_set(json, "refusal", json_text(change->refusal));
    if (change->shown)
        json_set(json, "shown", cJSON_CreateString(change->shown));
    return store_name(journal, json, "path", change->path, change->shown) &&
           store_name(journal, json, "source", change->source, change->shown);
}

bool journal_write_list(Journal *journal)
{
    AUTO_JSON *json = versioned_document();
    json_set(json, "workspace", cJSON_CreateString(journal->workspace));
    cJSON *list = json_set(json, "changes", cJSON_CreateArray());
    bool is_whole = true;
    EACH (change, journal->changes)
        is_whole = is_whole && add_change(journal, change, list);
    cJSON *held = journal->held.count ? json_set(json, "held", cJSON_CreateArray()) : NULL;
    EACH (change, journal->held)
        is_whole = is_whole && add_change(journal, change, held);
    if (!is_whole || !tree_replace_file(journal->store, LIST, json_exact_line(json)))
        return fail_errno("cannot save the list of changes");
    journal->version = JOURNAL_VERSION;
    return true;
}

static bool is_in_store(const char *source)
{
    return *source != '/' && text_equal(path_normalise(source) + 1, source);
}

static bool read_change(const Journal *journal, const cJSON *json, Change *change)
{
    char *after = cJSON_GetStringValue(cJSON_GetObjectItem(json, "after"));
    *change = (Change){
        .path = read_name(journal, json, "path"),
        .is_silent = cJSON_IsTrue(cJSON_GetObjectItem(json, "silent")),
        .is_mode_only = cJSON_IsTrue(cJSON_GetObjectItem(json, "mode_only")),
        .source = read_name(journal, json, "source"),
        .refusal = json_get_text(json, "refusal"),
        .shown = json_get_text(json, "shown"),
    };
    if (!after || !change->path || !text_equal(change->path, path_normalise(change->path)) ||
        !read_stamp(cJSON_GetObjectItem(json, "before"), &change->before))
        return false;
    change->after = (mode_t)strtoul(after, &after, 10);
    change->size = strtoll(after, &after, 10);
    return !*after && (change->before.mode || change->after) &&
           (change->source ? is_in_store(change->source)
                           : !change->after || S_ISDIR(change->after));
}

static bool read_changes(const Journal *journal, const cJSON *list, Changes *changes)
{
    const char *previous = "";
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        Change change;
        if (!read_change(journal, item, &change) || path_compare(previous, change.path) >= 0)
            return false;
        PUSH(*changes, change);
        previous = change.path;
    }
    return true;
}

static cJSON *read_progress(const Journal *journal)
{
    return state_read_version(journal->job->folder, JOURNAL_PROGRESS,
                              journal_path(journal, JOURNAL_PROGRESS), JOURNAL_VERSION);
}

static bool is_under_way(Phase phase)
{
    return phase >= PHASE_PREPARING && phase <= PHASE_FINISHING;
}

static bool has_drafts_in_play(Phase phase)
{
    return phase >= PHASE_SWAPPING && phase <= PHASE_FINISHING;
}

static bool read_drafts(Journal *journal, const cJSON *drafts)
{
    Change *change = journal->changes.at;
    for (const cJSON *item = drafts->child; change && item; item = item->next, change++)
        if (!read_stamp(item, &change->draft))
            return false;
    return true;
}

static bool read_digests(Journal *journal, char *text)
{
    if (!text)
        return true;
    journal->digests = arena_alloc((journal->changes.count + 1) * sizeof *journal->digests);
    for (size_t i = 0; i < journal->changes.count; i++)
        journal->digests[i] = strtoull(text, &text, 16);
    return !*text;
}

static bool read_folders(Journal *journal, const cJSON *folders)
{
    if (!cJSON_IsObject(folders))
        return !folders;
    journal->folders = arena_alloc((journal->changes.count + 1) * sizeof *journal->folders);
    for (const cJSON *item = folders->child; item; item = item->next) {
        size_t index = strtoul(item->string, NULL, 10);
        if (index >= journal->changes.count || !read_stamp(item, &journal->folders[index]))
            return false;
    }
    return true;
}

/* A list of another length was written after the drafts had been removed. */
static bool read_commit(Journal *journal)
{
    AUTO_JSON *json = read_progress(journal);
    const cJSON *drafts = cJSON_GetObjectItem(json, "drafts");
    bool has_drafts = has_drafts_in_play(journal->phase);
    if (!json)
        return false;
    if (has_drafts && cJSON_IsArray(drafts) &&
        (size_t)cJSON_GetArraySize(drafts) != journal->changes.count)
        return true;
    return ((!has_drafts || (cJSON_IsArray(drafts) && read_drafts(journal, drafts))) &&
            read_digests(journal, cJSON_GetStringValue(cJSON_GetObjectItem(json, "digests"))) &&
            read_folders(journal, cJSON_GetObjectItem(json, "folders"))) ||
           fail("%s is damaged", journal_path(journal, JOURNAL_PROGRESS));
}

static Changes changes_merge(Changes a, Changes b)
{
    Changes both = {0};
    for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
        int order = i == a.count ? 1 : j == b.count ? -1 : path_compare(a.at[i].path, b.at[j].path);
        PUSH(both, order <= 0 ? a.at[i] : b.at[j]);
        i += order <= 0;
        j += order >= 0;
    }
    return both;
}

/* Whenever this is interrupted, the list still tells what is held. */
static bool keep_held(Journal *journal)
{
    Journal rest = *journal;
    rest.changes = (Changes){0};
    return journal_write_list(&rest) && journal_reset(journal);
}

/* Once no commit is under way, what was held is staged like the rest. */
static bool rejoin_held(Journal *journal)
{
    Changes chosen = journal->phase == PHASE_COMMITTED ? (Changes){0} : journal->changes;
    if (!journal->held.count)
        return true;
    if (journal->phase == PHASE_COMMITTED && !keep_held(journal))
        return false;
    journal->changes = changes_merge(chosen, journal->held);
    journal->held = (Changes){0};
    return true;
}

static bool has_list(const Journal *journal)
{
    return journal->phase < PHASE_COMMITTED ||
           (journal->phase == PHASE_COMMITTED && faccessat(journal->store, LIST, F_OK, 0) == 0);
}

bool journal_read_list(Journal *journal)
{
    if (!has_list(journal))
        return true;
    const char *shown = journal_path(journal, JOB_STAGED "/" LIST);
    AUTO_JSON *json = state_read_version(journal->store, LIST, shown, JOURNAL_VERSION);
    if (!json)
        return errno == ENOENT || journal->store < 0;
    const cJSON *list = cJSON_GetObjectItem(json, "changes");
    journal->version = (int)json_get_number(json, "version", 0);
    journal->workspace = json_get_text(json, "workspace");
    if (cJSON_IsArray(list) && journal->workspace &&
        read_changes(journal, list, &journal->changes) &&
        read_changes(journal, cJSON_GetObjectItem(json, "held"), &journal->held))
        return is_under_way(journal->phase) ? read_commit(journal) : rejoin_held(journal);
    journal->changes.count = 0;
    return fail("%s is damaged; `cordon discard %s` drops the changes", shown, journal->job->id);
}

static bool read_phase(Journal *journal)
{
    AUTO_JSON *json = read_progress(journal);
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
    return json && fail("%s is damaged", journal_path(journal, JOURNAL_PROGRESS));
}

bool journal_open(const Job *job, Journal *journal)
{
    *journal = (Journal){
        .job = job, .store = openat(job->folder, JOB_STAGED, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (job_is_running(job))
        return fail_with(EXIT_UNFINISHED, "job %s is still running; `cordon watch %s` waits for it",
                         job->id, job->id);
    while (journal->store >= 0 ? flock(journal->store, LOCK_EX | LOCK_NB) < 0 : errno != ENOENT) {
        if (journal->store < 0 || errno != EWOULDBLOCK)
            return fail_errno("cannot open %s", journal_path(journal, JOB_STAGED));
        if (!commit_may_wait())
            return false;
    }
    return read_phase(journal);
}

static void add_folders(const Journal *journal, cJSON *json)
{
    cJSON *folders = json_set(json, "folders", cJSON_CreateObject());
    for (size_t i = 0; i < journal->changes.count; i++)
        if (journal->folders[i].mode)
            json_set(folders, text_format("%zu", i), stamp_json(&journal->folders[i]));
}

static void add_digests(const Journal *journal, cJSON *json)
{
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < journal->changes.count; i++)
        buffer_format(&text, "%s%" PRIx64, i ? " " : "", journal->digests[i]);
    json_set(json, "digests", cJSON_CreateString(text.length ? text.data : ""));
}

bool journal_advance(Journal *journal, Phase phase)
{
    AUTO_JSON *json = versioned_document();
    json_set(json, "phase", json_text(phase_names[phase]));
    if (has_drafts_in_play(phase)) {
        cJSON *drafts = json_set(json, "drafts", cJSON_CreateArray());
        EACH (change, journal->changes)
            json_append(drafts, stamp_json(&change->draft));
    }
    if (journal->folders && is_under_way(phase))
        add_folders(journal, json);
    if (journal->digests && (phase == PHASE_SWAPPING || phase == PHASE_RESTORING))
        add_digests(journal, json);
    if (!tree_replace_file(journal->job->folder, JOURNAL_PROGRESS, json_exact_line(json)))
        return fail_errno("cannot write the journal");
    journal->phase = phase;
    return fsync(journal->job->folder) == 0 || fail_errno("cannot write the journal");
}

bool journal_reset(Journal *journal)
{
    if (unlinkat(journal->job->folder, JOURNAL_PROGRESS, 0) < 0 && errno != ENOENT)
        return fail_errno("cannot write the journal");
    journal->phase = PHASE_STAGED;
    journal->digests = NULL;
    journal->folders = NULL;
    return true;
}

/* If the disk is too full for the journal, the store goes first, which makes room. */
bool journal_settle(Journal *journal, Phase phase)
{
    if (phase == PHASE_COMMITTED && journal->held.count && journal->on_part_committed)
        journal->on_part_committed(journal->owner);
    bool is_recorded = journal_advance(journal, phase);
    if (!is_recorded && errno != ENOSPC && errno != EDQUOT)
        return false;
    if (phase == PHASE_COMMITTED && journal->held.count)
        return journal->has_committed_part = keep_held(journal);
    unlinkat(journal->store, LIST, 0);
    fd_close(&journal->store);
    return (tree_remove(journal->job->folder, JOB_STAGED) ||
            fail_errno("cannot remove the staged changes")) &&
           (is_recorded || journal_advance(journal, phase));
}

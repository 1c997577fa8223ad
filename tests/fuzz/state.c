/* The input's first byte picks a file of the state folder, and the rest is its contents. The
 * commands that read the file must print valid JSON, or text that cannot drive a terminal.
 *
 * All of it happens in a scratch folder, under fixed names. `commit` and `discard` act on the paths
 * that a journal holds, and have a target of their own. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/tree.h"
#include "cli/dispatch.h"
#include "monitor/gate/settings.h"
#include "monitor/jobs/state.h"
#include "monitor/staging/journal.h"
#include "tests/fuzz/targets.h"

#define JOB "a1"

typedef struct {
    char letter;
    const char *path, *usual, *commands;
    void (*check)(void);
} StateFile;

static void check_journal(void);
static void check_settings(void);

static const StateFile files[] = {
    {'j', "jobs/" JOB "/job.json", "{\"version\":1,\"status\":\"exited\",\"exit_code\":0}",
     "jobs,watch " JOB ",logs " JOB ",kill " JOB},
    {'c', "jobs/" JOB "/cursor", "0", "watch " JOB},
    {'l', "jobs/" JOB "/staged/changes.json", "{\"version\":1,\"workspace\":\"/w\",\"changes\":[]}",
     "diff --summary " JOB, check_journal},
    {'p', "jobs/" JOB "/progress.json", "{\"version\":1,\"phase\":\"staged\"}", "diff " JOB},
    {'s', "approvals.json", "{\"version\":1,\"all\":{\"allow\":[]},\"agents\":{}}",
     "approvals get,approvals get --agent a", check_settings},
    {'r', "approvals/b2", "", "approvals get,approvals approve b2"},
    {'a', "audit.jsonl", "", "approvals audit,approvals audit --agent a"},
};

static char scratch[] = "/tmp/cordon-fuzz-XXXXXX";

static void remove_scratch(void)
{
    tree_remove(AT_FDCWD, scratch);
}

static void store(const char *name, const char *bytes, size_t length)
{
    const char *path = state_path(name);
    require(path_within(path, scratch), "%s lies in the scratch folder", path);
    AUTO_FD file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    require(file >= 0 && write_all(file, bytes, length) && ftruncate(file, (off_t)length) == 0,
            "%s can be written", path);
}

static void ignore_line(const char *)
{
}

static void set_up_once(void)
{
    if (!text_ends(scratch, "XXXXXX"))
        return;
    require(mkdtemp(scratch) && atexit(remove_scratch) == 0 &&
                setenv("XDG_STATE_HOME", scratch, 1) == 0 &&
                make_folders(AT_FDCWD, state_path("jobs/" JOB "/staged"), 0700) &&
                make_folders(AT_FDCWD, state_path("approvals"), 0700),
            "a scratch folder can be made");
    store("jobs/" JOB "/output", "some output\n", 12);
    for (size_t i = 0; i < COUNT(files); i++)
        store(files[i].path, files[i].usual, strlen(files[i].usual));
    say_through(ignore_line);
}

/* A command leaves its descriptors for the end of the process to close. */
static void run_captured(Strings words, Buffer *out)
{
    AUTO_FD captured = memfd_create("stdout", MFD_CLOEXEC);
    AUTO_FD saved = dup(STDOUT_FILENO);
    require(saved >= 0 && dup2(captured, STDOUT_FILENO) >= 0, "stdout can be captured");
    commands_dispatch(words);
    closefrom(saved + 1);
    require(dup2(saved, STDOUT_FILENO) >= 0 && lseek(captured, 0, SEEK_SET) == 0 &&
                read_up_to(captured, SIZE_MAX, out),
            "stdout can be read back");
}

static void check_command(const char *command)
{
    Strings words = text_split(command, " ");
    AUTO_BUFFER text = {0};
    AUTO_BUFFER data = {0};
    run_captured(words, &text);
    Strings lines = pieces_of(text.data, text.length, '\n');
    EACH (line, lines)
        require(text_equal(*line, text_escape(*line)), "`%s` prints only plain text", command);
    PUSH(words, "--json");
    run_captured(words, &data);
    AUTO_JSON *json = cJSON_ParseWithOpts(data.data, NULL, true);
    require(is_utf8(data.data, data.length) && cJSON_IsObject(json),
            "`%s --json` prints one object in UTF-8", command);
}

static const char *read_and_rewrite_journal(void)
{
    Job job;
    Journal journal;
    require(job_open(JOB, &job) && journal_open(&job, &journal), "%s", error_message());
    bool is_sound = journal_read_list(&journal);
    EACH (change, journal.changes)
        require(*change->path == '/' && !strings_have(path_components(change->path), "..") &&
                    (!change->source || (*change->source != '/' &&
                                         !strings_have(path_components(change->source), ".."))),
                "the change to %s names one place, and a source in the store", change->path);
    require(!is_sound || journal_write_list(&journal), "%s", error_message());
    const char *written = is_sound ? read_small_file(journal.store, "changes.json") : NULL;
    fd_close(&journal.store);
    job_close(&job);
    return written;
}

static void check_journal(void)
{
    const char *first = read_and_rewrite_journal(), *second = read_and_rewrite_journal();
    require(!first || (second && text_equal(first, second)), "a journal reads back as written");
}

static void deny_all(cJSON *section, const void *)
{
    json_set(section, "security", json_text("deny"));
}

static void check_settings(void)
{
    Settings settings;
    bool is_sound = settings_load("a", &settings);
    require(settings_update("a", deny_all, NULL) == is_sound, "only sound settings are updated");
    require(settings_load("a", &settings) == is_sound &&
                (!is_sound || settings.policy.exec_security == SECURITY_DENY),
            "what was set is what is read");
}

/* A request counts only until it expires, so the input says NOW for a time that is still ahead. */
static void store_input(const StateFile *file, const char *bytes, size_t length)
{
    AUTO_BUFFER contents = {0};
    const char *mark = memmem(bytes, length, "NOW", 3);
    buffer_add(&contents, bytes, mark ? (size_t)(mark - bytes) : length);
    if (mark) {
        buffer_format(&contents, "%lld", (long long)wall_clock_ms() + 600000);
        buffer_add(&contents, mark + 3, length - (size_t)(mark + 3 - bytes));
    }
    store(file->path, contents.data, contents.length);
}

void fuzz_state(const char *bytes, size_t length)
{
    set_up_once();
    for (const StateFile *file = files; length && file < files + COUNT(files); file++) {
        if (file->letter != *bytes)
            continue;
        Strings commands = text_split(file->commands, ",");
        store_input(file, bytes + 1, length - 1);
        EACH (command, commands)
            check_command(*command);
        if (file->check)
            file->check();
        store(file->path, file->usual, strlen(file->usual));
        store("audit.jsonl", "", 0);
    }
}

#include "monitor/sessions/record.h"

#include <ctype.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "base/tree.h"
#include "monitor/jobs/state.h"

#define RECORD "session.json"
enum { LONGEST_NAME = 64, TURN_PAUSE_MS = 2 };

static bool is_name(const char *name)
{
    for (const char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && (letter == name || !strchr("._-", *letter)))
            return false;
    return *name && strlen(name) <= LONGEST_NAME;
}

static bool begin(const char *name, Session *session)
{
    *session = (Session){name, .folder = -1, .busy = -1};
    errno = EINVAL;
    if (!is_name(name))
        return fail("\"%s\" cannot name a session; use up to %d letters, digits, dots, dashes and "
                    "underscores, beginning with a letter or a digit",
                    name, LONGEST_NAME);
    session->path = resolve(state_path(path_join("sessions", name))).real;
    return true;
}

bool session_take_turn(const Session *session)
{
    struct stat info;
    while (flock(session->folder, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return false;
        interrupt_poll();
        poll(NULL, 0, TURN_PAUSE_MS);
    }
    return fstat(session->folder, &info) == 0 && (info.st_nlink || (errno = ENOENT, false));
}

void session_end_turn(const Session *session)
{
    flock(session->folder, LOCK_UN);
}

static bool open_folder(int sessions, Session *session)
{
    session->folder = openat(sessions, session->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (session->folder >= 0 && session_take_turn(session))
        session->busy = openat(session->folder, SESSION_BUSY, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return session->busy >= 0;
}

/* A folder without a record is what an interrupted opening or removal has left. */
bool session_create(const char *name, Session *session)
{
    AUTO_FD sessions = begin(name, session) ? state_open("sessions", true) : -1;
    if (sessions < 0)
        return false;
    while ((mkdirat(sessions, name, 0700) == 0 || errno == EEXIST) &&
           (open_folder(sessions, session) || errno == ENOENT)) {
        if (session->busy >= 0 && faccessat(session->folder, RECORD, F_OK, 0) < 0)
            return true;
        bool is_taken = session->busy >= 0;
        session_release(session);
        if (is_taken)
            return errno = EEXIST, fail("there is a session %s already", name);
    }
    return fail_errno("cannot create %s", session->path);
}

bool session_save(const Session *session)
{
    AUTO_JSON *json = json_document();
    json_set(json, "workspace", cJSON_CreateString(session->workspace));
    json_set(json, "cwd", cJSON_CreateString(session->cwd));
    json_set(json, "agent", json_text(session->agent));
    json_set(json, "write_mode", json_text(write_mode_names[session->write_mode]));
    json_set(json, "idle_ms",
             cJSON_CreateNumber(session->idle_ms == NO_LIMIT ? -1 : (double)session->idle_ms));
    json_set(json, "opened_ms", cJSON_CreateNumber((double)session->opened_ms));
    json_set(json, "trace", cJSON_CreateBool(session->trace));
    json_set(json, "fail_on_denied", cJSON_CreateBool(session->fail_on_denied));
    cJSON *layers = json_set(json, "layers", cJSON_CreateArray());
    cJSON *assignments = json_set(json, "assignments", cJSON_CreateArray());
    EACH (layer, session->layers)
        json_append(layers, cJSON_CreateString(*layer));
    EACH (assignment, session->assignments)
        json_append(assignments, cJSON_CreateString(*assignment));
    json_set(json, "grant", fixed_json(&session->grant));
    return tree_replace_file(session->folder, RECORD, json_exact_line(json)) ||
           fail_errno("cannot save session %s", session->name);
}

static bool read_record(const cJSON *json, Session *session)
{
    const char *mode = json_get_text(json, "write_mode");
    double idle_ms = json_get_number(json, "idle_ms", -1);
    session->workspace = json_get_text(json, "workspace");
    session->cwd = json_get_text(json, "cwd");
    session->agent = json_get_text(json, "agent");
    session->layers = json_get_strings(json, "layers");
    session->assignments = json_get_strings(json, "assignments");
    session->trace = cJSON_IsTrue(cJSON_GetObjectItem(json, "trace"));
    session->fail_on_denied = cJSON_IsTrue(cJSON_GetObjectItem(json, "fail_on_denied"));
    session->idle_ms = idle_ms < 0 ? NO_LIMIT : (int64_t)idle_ms;
    session->opened_ms = (int64_t)json_get_number(json, "opened_ms", 0);
    for (size_t i = 0; mode && i < COUNT(write_mode_names); i++) {
        session->write_mode = (WriteMode)i;
        if (text_equal(mode, write_mode_names[i]))
            return session->workspace && session->cwd &&
                   fixed_read(cJSON_GetObjectItem(json, "grant"),
                              text_format("session %s", session->name), &session->grant);
    }
    return false;
}

static bool fail_to_find(Session *session)
{
    session_release(session);
    return errno == ENOENT
               ? fail("there is no session %s; `cordon session list` lists them", session->name)
               : fail_errno("cannot open %s", session->path);
}

bool session_find(const char *name, Session *session)
{
    if (!begin(name, session))
        return false;
    AUTO_FD sessions = state_open("sessions", false);
    if (sessions < 0 && errno != ENOENT)
        return false;
    if (sessions < 0 || !open_folder(sessions, session))
        return fail_to_find(session);
    const char *shown = path_join(session->path, RECORD);
    AUTO_JSON *json = state_read(session->folder, RECORD, shown);
    if (json && read_record(json, session))
        return true;
    if (!json && errno == ENOENT) {
        session_remove(session);
        errno = ENOENT;
        return fail_to_find(session);
    }
    session_release(session);
    return json && (errno = EBADMSG, fail("%s is damaged", shown));
}

void session_release(Session *session)
{
    fd_close(&session->busy);
    fd_close(&session->folder);
}

bool session_remove(const Session *session)
{
    return (tree_remove(session->folder, "staged") && tree_remove(session->folder, RECORD) &&
            tree_remove_path(session->path)) ||
           fail_errno("cannot remove %s", session->path);
}

bool sessions_list(Strings *names)
{
    AUTO_FD sessions = state_open("sessions", false);
    *names = (Strings){0};
    if (sessions < 0)
        return errno == ENOENT;
    return tree_names(sessions, ".", names) || fail_errno("cannot list %s", state_path("sessions"));
}

void session_bound_request(const Session *session, Request *request)
{
    request->within = &session->grant;
    request->workspace = session->workspace;
}

bool session_is_busy(const Session *session)
{
    return flock(session->busy, LOCK_EX | LOCK_NB) < 0 || flock(session->busy, LOCK_UN) < 0;
}

bool session_is_open(const Session *session, pid_t *pid)
{
    AUTO_FD file = openat(session->folder, SESSION_HOLDER, O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_RDLCK};
    *pid = 0;
    if (file < 0 || fcntl(file, F_GETLK, &lock) < 0)
        return false;
    if (lock.l_type == F_UNLCK)
        return errno = ENOENT, false;
    *pid = lock.l_pid > 0 ? lock.l_pid : 0;
    return true;
}

/* Asking twice shows that the pid had not passed to another process. */
int session_reach_holder(const Session *session, pid_t *pid)
{
    pid_t still;
    bool is_open = session_is_open(session, pid);
    AUTO_FD holder = *pid ? (int)syscall(SYS_pidfd_open, *pid, 0) : -1;
    int cause = *pid && holder < 0 ? errno : ESRCH;
    is_open = is_open && session_is_open(session, &still);
    if (!is_open && errno == ENOENT)
        fail("session %s is closed; `cordon session list` shows whether it left changes to review",
             session->name);
    else if (!is_open || holder < 0 || still != *pid)
        fail("cannot reach the holder of session %s: %s", session->name,
             strerror(is_open ? cause : errno));
    else
        return fd_take(&holder);
    return -1;
}

/* session open, list and close. */
#include <stdio.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/warning.h"
#include "cli/commands.h"
#include "monitor/run/conclude.h"
#include "monitor/run/rehearse.h"
#include "monitor/sessions/holder.h"
#include "monitor/sessions/leftovers.h"
#include "monitor/sessions/review.h"
#include "monitor/sessions/view.h"
#include "policy/grant/explain.h"

static const char *status_of(const Session *session)
{
    return session_is_open(session, &(pid_t){0}) ? "open" : "closed";
}

static void describe(const Session *session, cJSON *json)
{
    pid_t holder;
    session_is_open(session, &holder);
    json_set(json, "name", json_text(session->name));
    json_set(json, "status", json_text(status_of(session)));
    json_set(json, "busy", cJSON_CreateBool(session_is_busy(session)));
    json_set(json, "write_mode", json_text(write_mode_names[session->write_mode]));
    json_set(json, "workspace", json_text(session->workspace));
    json_set(json, "opened_ms", cJSON_CreateNumber((double)session->opened_ms));
    json_set(json, "pid", holder ? cJSON_CreateNumber(holder) : cJSON_CreateNull());
}

static int print_session(const Options *options, cJSON *json)
{
    json_set(json, "warnings", json_strings(warnings_given()));
    if (options->json)
        fputs(json_line(json), stdout);
    return 0;
}

static bool check_can_last(const Options *options, const Run *run)
{
    if (run->outcome.error)
        return fail_with(run->outcome.exit_status, "%s", run->outcome.error);
    if (!run->grant->confined)
        return fail("a session needs confined commands, and the ceiling's mode is not full");
    if (!run->sandbox->has_own_root)
        return fail("a session needs namespaces, which %s",
                    run->no_namespaces.cause ? "this host refuses; `cordon doctor` names the fix"
                                             : "`isolation: landlock` goes without");
    EACH (dropped, run->grant->drops)
        if (!options->quiet)
            say("%s", explain_drop(dropped));
    return true;
}

static bool fail_as_open(const char *name)
{
    return fail("session %s is open already; close it, or choose another name", name);
}

/* Ahead of the rehearsal, which would blame a port that the open one has published. */
static bool check_not_open(const char *name)
{
    Session session;
    if (!session_find(name, &session))
        return true;
    bool is_open = session_is_open(&session, &(pid_t){0});
    session_release(&session);
    return !is_open || fail_as_open(name);
}

static bool take_name(const char *name, Session *session)
{
    while (!session_create(name, session)) {
        if (errno != EEXIST || (!session_find(name, session) && errno != ENOENT))
            return false;
        if (session->folder >= 0 && !review_remove_if_spent(session))
            return session_is_open(session, &(pid_t){0})
                       ? fail_as_open(name)
                       : fail("session %s is closed, but has staged changes; commit or discard "
                              "them with --session %s, or choose another name",
                              name, name);
        session_release(session);
    }
    return true;
}

static bool open_session(const Options *options, Session *session)
{
    if (options->write_mode == WRITE_ATOMIC)
        return fail("--write-mode: a session is direct, staged or ephemeral; for atomic, stage and "
                    "then commit");
    if (options->changes)
        return fail("--changes is about one command; give it to `cordon run --session`");
    if (!check_not_open(options->operands.at[0]))
        return false;
    const Run *run = run_rehearse(options);
    Strings layers = {0};
    /* A session's commands write wherever its grant says, so all of that must be staged. */
    if (!check_can_last(options, run) ||
        (run->needs.is_staged && !stage_find_layers(run->grant, &(Strings){0})) ||
        !view_choose_layers(run->grant, run->needs.layers, &layers) ||
        !take_name(options->operands.at[0], session))
        return false;
    const Grant *grant = run->grant;
    session->grant = fixed_from_grant(grant, session->name);
    session->workspace = grant->places.workspace;
    session->cwd = path_relative(grant->places.cwd, session->workspace);
    session->agent = options->agent;
    session->assignments = options->assignments;
    session->layers = layers;
    session->write_mode = options->write_mode;
    session->trace = options->trace;
    session->fail_on_denied = options->fail_on_denied;
    session->idle_ms = options->idle_ms;
    session->opened_ms = wall_clock_ms();
    if (session_save(session) && holder_start(session, grant))
        return true;
    const char *cause = text_format("%s", error_message());
    session_remove(session);
    return fail("%s", cause);
}

int command_session_open(const Options *options)
{
    Session session;
    if (!open_session(options, &session))
        return conclude_with_error(options);
    AUTO_JSON *json = json_document();
    describe(&session, json);
    return print_session(options, json);
}

static bool close_session(Session *session, cJSON *json)
{
    json_set(json, "discarded", json_strings(leftovers_report(session)));
    session_end_turn(session);
    if (!holder_stop(session))
        return false;
    describe(session, json);
    bool is_kept = session_take_turn(session) && !review_remove_if_spent(session);
    json_set(json, "staged", cJSON_CreateBool(is_kept));
    if (!is_kept)
        return true;
    if (session->write_mode != WRITE_STAGED)
        return false;
    warning("the changes stay staged, for `cordon diff`, `commit` or `discard` with --session %s",
            session->name);
    return syncfs(session->folder) == 0 || fail_errno("cannot flush the staged changes");
}

int command_session_close(const Options *options)
{
    Session session;
    AUTO_JSON *json = json_document();
    return session_find(options->operands.at[0], &session) && close_session(&session, json)
               ? print_session(options, json)
               : conclude_with_error(options);
}

int command_session_list(const Options *options)
{
    Strings names;
    if (!sessions_list(&names))
        return conclude_with_error(options);
    AUTO_JSON *json = json_document();
    cJSON *list = json_set(json, "sessions", cJSON_CreateArray());
    EACH (name, names) {
        Session session;
        if (!session_find(*name, &session)) {
            if (errno != ENOENT)
                warning("%s", error_message());
            continue;
        }
        if (!review_remove_if_spent(&session)) {
            describe(&session, json_append(list, cJSON_CreateObject()));
            if (!options->json)
                printf("%-20s %-7s %-10s %s\n", *name, status_of(&session),
                       write_mode_names[session.write_mode], text_escape(session.workspace));
        }
        session_release(&session);
    }
    return print_session(options, json);
}

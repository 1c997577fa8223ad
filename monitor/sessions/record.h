/* A session is a folder in the state folder, sessions/NAME:
 *
 *   session.json   what was fixed when it was opened
 *   holder         locked by the holder, so the kernel tells whether it lives, and its pid
 *   busy           locked, shared, by each command; its time is that of the last use
 *   scratch/       /tmp, /dev/shm, the home and a socket; mounted only in the holder's namespace
 *   staged/        as a job's (monitor/staging/journal.h), with a baseline
 *
 * A lock on the folder itself, the turn, is held to join, review or remove it. */
#pragma once

#include "monitor/run/options.h"
#include "policy/grant/fixed.h"

#define SESSION_HOLDER "holder"
#define SESSION_BUSY "busy"
#define SESSION_SCRATCH "scratch"

typedef struct {
    const char *name, *path;
    int folder, busy;

    FixedGrant grant;
    const char *workspace, *cwd, *agent;
    Strings assignments, layers;
    WriteMode write_mode;
    bool trace, fail_on_denied;
    int64_t idle_ms, opened_ms;
} Session;

/* Makes the folder, and takes the turn. Fails with EEXIST if the name is taken. */
bool session_create(const char *name, Session *session);
bool session_save(const Session *session);
/* Takes the turn, and reads the record. Fails with ENOENT if there is no such session. */
bool session_find(const char *name, Session *session);
void session_release(Session *session);
/* With the turn. */
bool session_remove(const Session *session);
bool sessions_list(Strings *names);
/* What a Request holds in `within`, and the places that go with it. */
void session_bound_request(const Session *session, Request *request);

/* Fails with ENOENT if the session has been removed meanwhile. */
bool session_take_turn(const Session *session);
void session_end_turn(const Session *session);
/* Whether a command runs. The answer stays false for as long as the turn is held. */
bool session_is_busy(const Session *session);
/* Whether it has a holder; `pid` is 0 if that is out of this process's sight. Otherwise errno is
 * ENOENT, unless the lock could not be read. */
bool session_is_open(const Session *session, pid_t *pid);
/* A pidfd of the holder, or -1 with a message. */
int session_reach_holder(const Session *session, pid_t *pid);

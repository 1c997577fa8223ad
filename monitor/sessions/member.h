/* One command's part in a session. Its monitor enters the holder's user and mount namespaces before
 * it decides anything, so the skill, the program and the globs are found among the session's files.
 * The sandbox is then built as any other, with namespaces and rules of its own.
 *
 * A process joins at most one session. If it has joined none, the other functions do nothing. */
#pragma once

#include "base/stamp.h"
#include "monitor/net/traffic.h"
#include "monitor/run/options.h"
#include "monitor/supervise/attempts.h"
#include "monitor/supervise/supervisor.h"

/* Joins `options->session`, and makes the options those of a command in it. */
bool member_join(Options *options);
/* Says what the sandbox shares with the session. It may take the ports out of the grant. */
bool member_share(Grant *grant, SandboxNeeds *needs, bool is_job);
/* For a file tool that changes nothing. */
void member_only_reads(void);
/* Once the masks of a real run are known. */
bool member_hold_back(const Grant *grant, const Masks *masks);
/* Just before the command starts: has it stopped if the session ends, and the lists filled by the
 * session's relay. All are NULL for a file tool. */
bool member_begin(Supervisor *supervisor, Attempts *denied, Traffic *traffic);
/* Whether the session has ended under it, which has then been said. */
bool member_was_ended(void);
/* After it: notes its changes. */
void member_finish(void);
/* What to say of a match of `protect` that appeared in a run with direct writes, as a session's are
 * to its monitor; NULL if it is not the session's doing. */
const char *member_fate_of_appeared(const char *path);

/* For file tools: the folder with the session's tmp, shm and home, or NULL. */
const char *member_scratch(void);
/* One has replaced the file `found` with `left`. */
void member_note_save(const char *path, const Stamp *found, const Stamp *left);

/* To the user's real files and back, for those that cordon writes for its caller. */
bool member_step_out(void);
bool member_step_in(void);
/* What a job's monitor must keep open; the process that started it then lets go. */
void member_list_descriptors(Descriptors *kept);
void member_let_go(void);

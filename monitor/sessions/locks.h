/* What the running commands of a staged session depend on. Each holds shared locks on bytes of the
 * session's `busy` file, so the kernel forgets them when it dies. */
#pragma once

#include "monitor/plan/masks.h"
#include "monitor/sessions/record.h"

/* With the turn. Until its grant is known, a command may write, and may mount on any path. */
bool locks_take_all(const Session *session);
void locks_narrow(const Session *session, const Grant *grant, const Masks *masks);
void locks_drop_writing(const Session *session);
void locks_release(const Session *session);

/* These are about other commands, and stay false for as long as the turn is held. */
bool locks_have_writer(const Session *session);
/* Removing such a name would take the mount out of that command's sandbox. */
bool locks_have_mount(const Session *session, const char *path);

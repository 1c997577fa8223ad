/* Whether a command would reach a path: the grant must allow it, and the sandbox must have the
 * links and folders on the way. */
#pragma once

#include "monitor/plan/sandbox.h"
#include "policy/grant/judge.h"

#define HIDDEN_BY_OWN_FOLDER "the sandbox has its own /tmp and /dev; grant this path by name"
#define IMAGE_IS_READ_ONLY "the rootfs is read-only"

/* `written` is as a person would spell it on the command line. */
Answer reach_judge(const Sandbox *sandbox, Operation op, const char *written);
/* The devices, /proc, a private /tmp and the made-up files of /etc. */
bool sandbox_provides(const Sandbox *sandbox, Operation op, const char *path);
Answer reach_missing_link(const Grant *grant, const char *link);

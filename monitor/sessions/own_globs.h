/* A command may have `deny` and `protect` globs beyond its session's. What exists is masked. Names
 * that appear while it runs are noted in the store, for the commit to refuse. */
#pragma once

#include "monitor/sessions/record.h"
#include "monitor/writes/change.h"

/* In a staged session, before the command starts and after it has ended. */
bool own_globs_begin(const Session *session, const Grant *grant);
void own_globs_finish(const Session *session);
/* Gives refusals to changes. The globs of a command that has not finished hold for all of them. */
bool own_globs_judge(const Grant *sessions_grant, int store, Changes *changes);

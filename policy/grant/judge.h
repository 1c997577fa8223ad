/* Whether a finished grant allows an access, and why. */
#pragma once

#include "policy/grant/grant.h"

/* Who makes the access. A command is held only by what was mounted when it started; cordon acts for
 * the other two, and so can also refuse names that appear later. */
typedef enum { BY_COMMAND, BY_COMMIT, BY_FILE_TOOL } Actor;

typedef struct {
    bool allowed;
    const char *reason;
    bool is_final;     /* no declaration or ceiling could allow it */
    bool needs_folder; /* refused only because the path is not a folder */
    const Entry *rule; /* that allows it, if one does */
} Answer;

/* The one judge of an operation on a real path. */
Answer grant_judge(const Grant *grant, Actor actor, Operation op, const char *path, bool is_folder);
/* The same answer, with the rule that allows it spelled out in `reason`. */
Answer answer_naming_rule(Answer answer);
/* The part of the judge that also holds for each name on the way: why a glob refuses, or NULL. */
const char *grant_glob_refusal(const Grant *grant, Operation op, const char *path, bool is_folder);
/* Whether a file tool must act as if the real path were not there. */
bool grant_hides_from_tools(const Grant *grant, const char *path, bool is_folder);

Answer grant_judge_socket(const Grant *grant, const char *path);
/* Which side lacks a host that is not granted. */
const char *grant_why_no_host(const Grant *grant, const char *host, unsigned port);

/* The grant: everything that is decided about a run before anything is done. */
#pragma once

#include "policy/keys/hosts.h"
#include "policy/keys/rules.h"
#include "policy/paths/glob.h"
#include "policy/sources/ceiling.h"
#include "policy/sources/invocation.h"
#include "policy/sources/skill.h"

/* What the operator said on the command line. */
typedef struct {
    Strings command, ceilings;
    const char *workspace, *cwd, *skill, *declare;
    const char *profile;
    bool no_skill, no_network;
    bool ask_for_all; /* treat a skill like a bare command, to learn what it needs */
    Policy flags;
    const struct FixedGrant *within; /* a session's grant, or NULL */
} Request;

typedef struct {
    const char *key, *value, *reason;
} Drop;

/* A path that no grant may change, because later runs depend on it. */
typedef struct {
    const char *path; /* real */
    const char *what; /* for messages */
    Links links;      /* that lead to it, and must stay as they are too */
    bool is_hidden;   /* unreadable as well */
    bool is_missing;
} Guard;

/* What the command gets of the caller's machine, unasked: toolchains, its program and mirrors. */
typedef struct {
    Entries rules;
    Strings toolchains; /* for `explain` */
    Entries paths;      /* variables to set, each to a real path */
    Entries moved;      /* variables to set, each to a name in the private home's cache */
    Strings passed;     /* variables of the caller's */
    Strings notices;    /* what was left out */
} Machine;

typedef struct {
    Places places;
    Ceilings ceilings;
    Command command;
    size_t wrappers; /* how many were taken off `command` in the search for its skill */
    Invocation call; /* what is left then; its `cwd` is real */
    Command inner;   /* and what that starts */
    Skill skill;
    bool is_bare;  /* nothing was declared, so all that the ceiling allows is asked for */
    bool confined; /* whether commands are; for the file tools see `allowed.mode` */

    Policy declared; /* as it was written, before any flag */
    Policy asked, allowed, granted;
    Entries view;        /* every path the command may use: granted.fs, the baseline, the skill */
    Entries unasked;     /* the last two of those, unsorted */
    Entries tool_view;   /* every path a file tool may use: `view` without the baseline */
    Entries asked_rules; /* asked.fs in canonical form */
    Links links;         /* other spellings of those paths */
    Machine machine;
    Globs globs;
    VEC(Guard) guards;
    Entries secrets; /* to redact: every one that a ceiling or a flag names */

    VEC(Drop) drops;
    Strings warnings;
} Grant;

/* The guard at or above `path`, a hidden one first, or NULL. */
const Guard *grant_guard_over(const Grant *grant, const char *path);
/* Whether a real path exists for the command. */
bool grant_shows(const Grant *grant, const char *path);
/* Whether the command finds a link of the host in its place. */
bool grant_shows_link(const Grant *grant, const Link *link);
/* Where a path of the host appears to the command, given `workspace_at`. */
const char *grant_inside(const Grant *grant, const char *path);
/* The reverse. Links and ".." in the path stay as they are. */
const char *grant_on_host(const Grant *grant, const char *path);
/* The same, while it is not yet decided whether the command is confined. */
const char *grant_if_moved(const Grant *grant, const char *path);

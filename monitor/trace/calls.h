/* From a system call's registers to what it is about to try. The command can change its memory
 * after it was read, so the outcome is a hint for people and never a decision. */
#pragma once

#include <limits.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>

typedef enum {
    INTENT_NONE,
    INTENT_LOOK, /* stat and the like */
    INTENT_READ,
    INTENT_EXECUTE,
    INTENT_EDIT,
    INTENT_READ_EDIT,
    INTENT_WRITE,      /* edit, or create if it is missing */
    INTENT_READ_WRITE, /* the same, and read */
    INTENT_CREATE,
    INTENT_CREATE_FOLDER,
    INTENT_REPLACE,
    INTENT_DELETE,
    INTENT_CONNECT, /* to a Unix socket */
} Intent;

typedef struct {
    Intent intent;
    bool follows_link;
    char path[PATH_MAX]; /* absolute, as the command sees it */
    pid_t pid;           /* of the caller, or 0 */
    int open_flags;      /* 0 unless it is an open call */
    mode_t mode;         /* of what it would create */
} Access;

typedef enum { DIAL_NONE, DIAL_BIND, DIAL_STREAM, DIAL_DATAGRAM } DialKind;

typedef struct {
    Access accesses[2];
    bool makes_link; /* so a path may now lead elsewhere */
    struct {
        DialKind kind;
        struct sockaddr_storage address; /* an IP address, or all zeros */
        unsigned char datagram[512];
        size_t length;
    } dial;
} Call;

/* False if the process keeps its memory from being read. */
bool call_decode(const struct seccomp_notif *notice, Call *call);
/* Whether the caller runs a program of that file name. */
bool call_is_from(const struct seccomp_notif *notice, const char *program);
/* `mkdir -p` stops at the first folder that the sandbox lacks, though the host has it. Finds the
 * one that its arguments would have had it make. */
bool call_mkdir_goal(const Access *access, Access *goal);

/* One trapped call: the means to read its arguments, and to answer it. Another thread may change
 * memory and descriptors at any moment, so each is read once, and the broker acts on its copy. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/listener.h"

typedef struct {
    int listener;
    uint64_t id;
    pid_t thread;
    uint64_t arguments[6];
} Call;

/* A handler returns the call's result, a negated errno, or one of these. */
enum {
    /* Only where Landlock and seccomp are right whatever it then holds. */
    CALL_CONTINUES = LISTENER_CONTINUE,
    CALL_IS_TAKEN, /* it has been answered, or will be */
};

bool call_is_waiting(const Call *call);
/* These report through errno. */
bool call_read(const Call *call, uint64_t address, void *bytes, size_t length);
bool call_read_text(const Call *call, uint64_t address, char *text, size_t room);
/* The same, but quicker: ask call_is_waiting before acting on it. */
bool call_peek_text(const Call *call, uint64_t address, char *text, size_t room);
bool call_write(const Call *call, uint64_t address, const void *bytes, size_t length);
/* What the caller's descriptor, or AT_FDCWD, leads to, opened with O_PATH. */
int call_open_descriptor(const Call *call, int fd);
/* The inode of the socket that the first argument names, or 0. */
ino_t call_socket(const Call *call);
/* Makes the caller's umask the broker's. */
bool call_adopt_umask(const Call *call);
pid_t call_process(const Call *call);
/* Once the broker has a call, only a fatal signal ends it. This gives the answer for one that waits
 * while another is pending, and else CALL_IS_TAKEN. */
int call_interruption(const Call *call);
/* A field of its `stat` in /proc, or 0. */
enum { STAT_TERMINAL = 7, STAT_ENVIRONMENT_END = 51 };
uint64_t call_stat_field(const Call *call, size_t field);
/* The value after "field:" in a file of that thread in /proc, or -1. */
long proc_number(pid_t thread, const char *file, const char *field, int base);

void call_answer(const Call *call, int result);
/* Answers with a copy of `fd`. Returns what a handler does. */
int call_answer_with_descriptor(const Call *call, int fd, bool closes_on_exec);

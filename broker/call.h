/* One trapped call: the means to read its arguments, and to answer it. Another thread may change
 * memory and descriptors at any moment, so each is read once, and the broker acts on its copy. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    int listener;
    uint64_t id;
    pid_t thread;
    uint64_t arguments[6];
} Call;

/* A handler returns the call's result, a negated errno, or one of these. */
enum {
    CALL_CONTINUES = INT_MIN, /* only where Landlock and seccomp are right whatever it then holds */
    CALL_IS_TAKEN,            /* it has been answered, or will be */
};

/* These report through errno. */
bool call_read(const Call *call, uint64_t address, void *bytes, size_t length);
bool call_read_text(const Call *call, uint64_t address, char *text, size_t room);
bool call_write(const Call *call, uint64_t address, const void *bytes, size_t length);
/* What the caller's descriptor, or AT_FDCWD, leads to, opened with O_PATH. */
int call_open_descriptor(const Call *call, int fd);
/* The inode of the socket that the first argument names, or 0. */
ino_t call_socket(const Call *call);

void call_answer(const Call *call, int result);
/* Answers with a copy of `fd`. Returns what a handler does. */
int call_answer_with_descriptor(const Call *call, int fd, bool closes_on_exec);

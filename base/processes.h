/* The descendants of a process, as /proc shows them. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"

typedef struct {
    pid_t pid, parent;
    uint64_t start_ticks; /* with the pid, names one process for as long as the machine is up */
    int64_t threads, resident;
} Process;

/* `proc` is a descriptor of some /proc, or AT_FDCWD for the one at that path. */
bool process_read(int proc, pid_t pid, Process *process);
/* The file name of the program that it runs, kept in `path`; "" if that cannot be read. */
const char *process_program(pid_t pid, char path[PATH_MAX]);
/* Fills `found` with Process records and returns how many there are. */
size_t processes_below(int proc, pid_t ancestor, Buffer *found);
/* Signals a process unless its pid has since passed to another. */
void process_signal(const Process *process, int signal);
/* Signals every descendant of this process that started at or after `since_ticks`; returns how
 * many. */
size_t processes_signal_own(int signal, uint64_t since_ticks);

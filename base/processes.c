#include "base/processes.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/fd.h"

/* Fields of /proc/PID/stat, counted from 1 as in proc(5). */
enum { FIELD_PARENT = 4, FIELD_THREADS = 20, FIELD_START = 22, FIELD_RESIDENT = 24 };

bool process_read(int proc, pid_t pid, Process *process)
{
    char text[1024];
    int64_t fields[FIELD_RESIDENT + 1] = {0};
    snprintf(text, sizeof text, "%s%d/stat", proc == AT_FDCWD ? "/proc/" : "", pid);
    AUTO_FD file = openat(proc, text, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? -1 : read(file, text, sizeof text - 1);
    /* The name may hold anything, so count from its closing bracket, and skip the state. */
    char *next = length > 0 ? memrchr(text, ')', (size_t)length) : NULL;
    if (!next || next + 3 >= text + length)
        return false;
    text[length] = '\0';
    next += 3;
    for (size_t i = FIELD_PARENT; i <= FIELD_RESIDENT; i++)
        fields[i] = strtoll(next, &next, 10);
    *process = (Process){pid, (pid_t)fields[FIELD_PARENT], (uint64_t)fields[FIELD_START],
                         fields[FIELD_THREADS], fields[FIELD_RESIDENT] * sysconf(_SC_PAGESIZE)};
    return true;
}

static size_t read_all(int proc, Buffer *all)
{
    int fd = openat(proc, proc == AT_FDCWD ? "/proc" : ".", O_RDONLY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    Process process;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        long pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0 && process_read(proc, (pid_t)pid, &process))
            buffer_add(all, &process, sizeof process);
    }
    if (listing)
        closedir(listing);
    return all->length / sizeof process;
}

size_t processes_below(int proc, pid_t ancestor, Buffer *found)
{
    size_t total = read_all(proc, found), kept = 0;
    Process *all = (Process *)(void *)found->data;
    /* Moves each generation to the front in turn. */
    for (size_t parents = 0; parents <= kept; parents++) {
        pid_t parent = parents == 0 ? ancestor : all[parents - 1].pid;
        for (size_t i = kept; i < total; i++) {
            Process child = all[i];
            if (child.parent == parent && child.pid != ancestor) {
                all[i] = all[kept];
                all[kept++] = child;
            }
        }
    }
    return kept;
}

void process_signal(const Process *process, int signal)
{
    AUTO_FD handle = (int)syscall(SYS_pidfd_open, process->pid, 0);
    Process now;
    if (!process_read(AT_FDCWD, process->pid, &now) || now.start_ticks != process->start_ticks)
        return;
    /* A filter around cordon may refuse pidfds. */
    if (handle < 0 ||
        (syscall(SYS_pidfd_send_signal, handle, signal, NULL, 0) < 0 && errno != ESRCH))
        kill(process->pid, signal);
}

size_t processes_signal_own(int signal, uint64_t since_ticks)
{
    AUTO_BUFFER found = {0};
    size_t count = processes_below(AT_FDCWD, getpid(), &found), signalled = 0;
    const Process *all = (const Process *)(const void *)found.data;
    for (size_t i = 0; i < count; i++) {
        if (all[i].start_ticks >= since_ticks) {
            process_signal(&all[i], signal);
            signalled++;
        }
    }
    return signalled;
}

const char *process_program(pid_t pid, char path[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = '\0';
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

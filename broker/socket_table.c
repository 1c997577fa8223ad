#include "broker/socket_table.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "base/fd.h"

enum { FIRST_LOOK = 256, BUCKETS = 4096 };

static Socket sockets[MOST_SOCKETS];
static Socket *buckets[BUCKETS], *chained[MOST_SOCKETS];
static size_t used, count, watched, first_free, next_look = FIRST_LOOK;
static int events;

void socket_table_begin(int broker_events)
{
    events = broker_events;
}

Socket *socket_in_slot(unsigned slot)
{
    return &sockets[slot];
}

Socket *socket_after(const Socket *previous)
{
    for (size_t i = previous ? (size_t)(previous - sockets) + 1 : 0; i < used; i++)
        if (sockets[i].inode)
            return &sockets[i];
    return NULL;
}

static Socket **link_to(ino_t inode)
{
    Socket **link = &buckets[inode % BUCKETS];
    while (*link && (*link)->inode != inode)
        link = &chained[*link - sockets];
    return link;
}

Socket *socket_with_inode(ino_t inode)
{
    return *link_to(inode);
}

bool socket_watch(const Socket *socket, int fd, uint32_t wanted)
{
    struct epoll_event event = {wanted, {.u32 = (uint32_t)(socket - sockets)}};
    return epoll_ctl(events, EPOLL_CTL_ADD, fd, &event) == 0 && ++watched;
}

void socket_unwatch(int fd)
{
    watched -= epoll_ctl(events, EPOLL_CTL_DEL, fd, NULL) == 0;
}

bool socket_table_watches_any(void)
{
    return watched;
}

static void forget(Socket *socket)
{
    size_t slot = (size_t)(socket - sockets);
    *link_to(socket->inode) = chained[slot];
    if (socket->is_connecting || socket->kind == KIND_UDP)
        socket_unwatch(socket->is_connecting ? socket->copy : socket->other);
    fd_close(&socket->copy);
    fd_close(&socket->other);
    free(socket->inbox);
    socket->inode = 0;
    first_free = MIN(first_free, slot);
    count--;
}

/* Landlock keeps the broker from the descriptors of any process but the command's. */
static void look_in(const char *process)
{
    char path[NAME_MAX + sizeof "/proc//fd"];
    snprintf(path, sizeof path, "/proc/%s/fd", process);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char target[32] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) < 0 &&
            errno == EACCES)
            break;
        Socket *socket = strncmp(target, "socket:[", 8) == 0
                             ? socket_with_inode(strtoull(target + 8, NULL, 10))
                             : NULL;
        if (socket)
            socket->absences = 0;
    }
    if (folder)
        closedir(folder);
}

/* One that is on its way between processes is in none of them, so it may be given more looks. */
static void sweep(unsigned looks)
{
    DIR *proc = opendir("/proc");
    if (!proc)
        return;
    for (Socket *socket = NULL; (socket = socket_after(socket));)
        socket->absences++;
    pid_t broker = getpid();
    for (const struct dirent *entry; (entry = readdir(proc));) {
        long process = strtol(entry->d_name, NULL, 10);
        if (process && process != broker)
            look_in(entry->d_name);
    }
    closedir(proc);
    for (Socket *socket = NULL; (socket = socket_after(socket));)
        if (socket->absences >= looks)
            forget(socket);
    next_look = MIN(count + MAX(count / 4, FIRST_LOOK), MOST_SOCKETS);
}

void socket_table_sweep(void)
{
    sweep(1);
}

/* A connection loses only the name of its peer. */
static void make_room(void)
{
    if (count >= next_look)
        sweep(2);
    bool is_full = count == MOST_SOCKETS;
    for (Socket *socket = NULL; is_full && (socket = socket_after(socket));)
        if (socket->copy < 0 && socket->other < 0)
            forget(socket);
}

bool socket_identify(Socket *socket, int fd)
{
    struct stat info;
    if (fstat(fd, &info) < 0)
        return false;
    if (socket->inode)
        *link_to(socket->inode) = chained[socket - sockets];
    if (socket_with_inode(info.st_ino)) /* the numbers have come round */
        forget(socket_with_inode(info.st_ino));
    socket->inode = info.st_ino;
    chained[socket - sockets] = NULL;
    *link_to(socket->inode) = socket;
    return true;
}

Socket *socket_add(SocketKind kind, int family, int copy, int other)
{
    make_room();
    while (first_free < MOST_SOCKETS && sockets[first_free].inode)
        first_free++;
    Socket *socket = &sockets[first_free];
    errno = ENFILE;
    if (first_free < MOST_SOCKETS) {
        *socket = (Socket){.kind = kind, .family = family, .copy = copy, .other = other};
        used = MAX(used, first_free + 1);
        if (socket_identify(socket, copy))
            return count++, socket;
    }
    fd_close(&copy);
    fd_close(&other);
    return NULL;
}

/* The flag is shared with the command. */
int socket_connect(const Socket *socket, const void *name, socklen_t length)
{
    int flags = fcntl(socket->copy, F_GETFL);
    if (flags < 0 || fcntl(socket->copy, F_SETFL, flags | O_NONBLOCK) < 0)
        return -errno;
    int result = connect(socket->copy, name, length) < 0 ? -errno : 0;
    fcntl(socket->copy, F_SETFL, flags);
    return result;
}

bool socket_read_place(const Call *call, const Socket *socket, uint64_t address, socklen_t length,
                       Place *place)
{
    Name name = {.ipv6 = {0}};
    if (length <
        (socket->family == AF_INET ? sizeof name.ipv4 : offsetof(Name, ipv6.sin6_scope_id)))
        return errno = EINVAL, false;
    if (!call_read(call, address, &name, MIN(length, sizeof name)))
        return false;
    *place = place_of(&name);
    errno = EAFNOSUPPORT;
    return name.any.sa_family == socket->family;
}

int socket_report(const Call *call, uint64_t address, uint64_t room, const void *name,
                  socklen_t length)
{
    socklen_t wanted;
    return call_read(call, room, &wanted, sizeof wanted) &&
                   call_write(call, address, name, MIN(length, wanted)) &&
                   call_write(call, room, &length, sizeof length)
               ? 0
               : -errno;
}

/* usage: flipping connect|swap ADDRESS ADDRESS PORT
 *        flipping chmod|read|write|unlink|rename|mkdir|exec PATH PATH
 * Makes one call many times while a thread changes its argument between two values, and prints how
 * often it succeeded and failed. `swap` changes the descriptor between a Unix socket and a TCP one,
 * and dials the second address. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 300, SWAPPED = 100 };

static char **words;
static struct sockaddr_in to = {AF_INET};
static char path[PATH_MAX];
static int swapped[2];

static void set_argument(int which)
{
    if (!to.sin_port)
        snprintf(path, sizeof path, "%s", words[2 + which]);
    else if (strcmp(words[1], "swap") == 0)
        dup2(swapped[which], SWAPPED);
    else
        to.sin_addr.s_addr = inet_addr(words[2 + which]);
}

static void *flip(void *unused)
{
    for (int which = 0;; which = !which) {
        set_argument(which);
        usleep(1);
    }
    return unused;
}

static int is(const char *action)
{
    return strcmp(words[1], action) == 0;
}

/* Prints what it reads, unless that starts with a dash. */
static int open_file(void)
{
    char text[32] = "-";
    int fd = open(path, is("read") ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (fd >= 0 && (is("read") ? read(fd, text, sizeof text - 1) : write(fd, "x", 1)) > 0 &&
        *text != '-')
        fputs(text, stdout);
    return fd < 0 ? -1 : close(fd);
}

/* The child shares the memory that is being changed. */
static int execute(void)
{
    int status;
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        execl(path, "program", "started", NULL);
        _exit(1);
    }
    return waitpid(child, &status, 0) == child && status == 0 ? 0 : -1;
}

/* Each puts the first path back as it was. */
static int call_on_path(void)
{
    if (is("read") || is("write"))
        return open_file();
    if (is("unlink"))
        return unlink(path) < 0 ? -1 : close(creat(words[2], 0600));
    if (is("rename"))
        return rename(path, "moved") < 0 ? -1 : rename("moved", words[2]);
    if (is("mkdir"))
        return mkdir(path, 0700) < 0 ? -1 : rmdir(words[2]);
    return is("exec") ? execute() : chmod(path, 0700);
}

static int call(void)
{
    if (!to.sin_port)
        return call_on_path();
    int fd = strcmp(words[1], "swap") == 0 ? -1 : socket(AF_INET, SOCK_STREAM, 0);
    int result = connect(fd < 0 ? SWAPPED : fd, (struct sockaddr *)&to, sizeof to);
    close(fd);
    return result;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    int outcomes[2] = {0}, pair[2];
    words = arguments;
    if (count < 4 || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
        return 2;
    swapped[0] = pair[0];
    swapped[1] = socket(AF_INET, SOCK_STREAM, 0);
    to.sin_addr.s_addr = inet_addr(words[3]);
    to.sin_port = htons(count > 4 ? (uint16_t)strtol(words[4], NULL, 10) : 0);
    set_argument(0);
    if (pthread_create(&thread, NULL, flip, NULL) != 0)
        return 2;
    for (int i = 0; i < CALLS; i++) {
        outcomes[call() < 0]++;
        usleep(1);
    }
    printf("%s %s\n", outcomes[0] ? "some" : "none", outcomes[1] ? "some" : "none");
    return 0;
}

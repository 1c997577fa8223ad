/* How cordon starts its other processes. Each is this program executed anew, under the name of its
 * role and with an empty environment, so it holds nothing but what it is then sent. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define ROLE_INIT "sandbox-init"
#define ROLE_WORKER "cordon-worker"
#define ROLE_CLEANUP "cordon-cleanup"
#define ROLE_BROKER "cordon-broker" /* only a name: it is a fork of init */

typedef struct {
    const char *role;
    int namespaces; /* CLONE_NEW flags; with a user namespace, the child keeps its capabilities */
    const int *streams;   /* three, to put in place of descriptors 0 to 2; -1 leaves one alone */
    bool has_own_session; /* not with namespaces */
    const int *network;   /* with namespaces: an existing one to be born in, or NULL */
} Spawn;

/* Sets `channel` to this end of a channel to the child. Returns its pid, or -1 with errno set. */
pid_t spawn(const Spawn *how, int *channel);
/* In the child: its end of that channel, from the arguments; or -1. */
int spawn_channel(int argc, char **argv);
void spawn_forget_environment(void);

/* The broker makes, for the command, the calls that Landlock and seccomp cannot judge. It is the
 * command's parent and adopts its orphans, since Yama and Landlock let only an ancestor read a
 * process's memory. Once it is gone, the kernel fails those calls with ENOSYS. */
#pragma once

#include "ipc/spec.h"

typedef struct {
    const SandboxSpec *spec;
    pid_t command;
    int listener;  /* -1 if the command did not get that far */
    int channel;   /* init's, to tell the monitor that the command has stopped */
    int network;   /* to the relay and the resolver, or -1 */
    int forwarded; /* brings the calls of a traced run, which the monitor receives; or -1 */
} Broker;

/* Returns true when the command has ended, and leaves it for init to reap. In a grace period it
 * also waits for the other processes. */
bool broker_serve(const Broker *broker);

#pragma once

#include "base/confine.h"
#include "sandbox/confinement.h"

/* The allow-list that `syscalls` chooses, and what the back end adds to it. */
bool seccomp_install_lists(Confinement *state);
/* Hands the monitor a listener for the calls in profiles/syscalls/trace.list. */
bool seccomp_start_tracing(Confinement *state);
/* Loads a filter that notifies, and returns its listener or -1. */
int seccomp_listen_to(const Filter *filter);

/* Trying this host with a command of cordon's own, in a process apart. */
#pragma once

#include "ipc/notice.h"
#include "monitor/run/options.h"

typedef struct {
    bool ok;
    HostSymptom symptom; /* if the host refused namespaces */
    char cause[2048], fix[1024];
} Probe;

/* Options that run a shell command under a built-in ceiling, whatever the caller's own says. */
Options probe_options(const char *ceiling, const char *workspace, const char *script);
Probe probe_launch(const Options *options);
/* Whether `isolation`, a value of that key, can run the script under the default ceiling. */
Probe probe_isolation(const char *isolation, const char *script);

/* A worker: a process that does one job for the monitor, and can touch nothing but its channel. */
#pragma once

#include "base/confine.h"
#include "ipc/worker_messages.h"

typedef struct {
    bool (*prepare)(Message *setup); /* runs before confinement, so on nothing hostile; or NULL */
    void (*serve)(Message *request, Message *reply);
    const Filter *filter;
    unsigned memory_mib, cpu_seconds;
    void (*run)(int channel); /* in place of `serve`, for one with a loop of its own */
    unsigned descriptors;     /* beyond the few that every worker has */
} WorkerType;

extern const WorkerType worker_types[WORKER_KINDS];

int worker_main(int channel);
/* Closes all but the channel, and leaves the terminal's signals to the monitor. */
bool worker_detach(int channel);
bool worker_confine(const WorkerType *type);

bool sockets_prepare(Message *setup);
void sockets_serve(Message *request, Message *reply);
bool dns_prepare(Message *setup);
void dns_serve(Message *request, Message *reply);
void patch_serve(Message *request, Message *reply);
bool search_prepare(Message *setup);
void search_serve(Message *request, Message *reply);
bool gateway_prepare(Message *setup);
void gateway_run(int channel);

/* The line from a command's monitor to the holder. Its socket lies in the scratch memory, so only
 * those who have entered the holder's mount namespace can find it. */
#pragma once

#include <sys/un.h>

#include "ipc/channel.h"
#include "monitor/net/endpoint.h"
#include "monitor/net/traffic.h"
#include "monitor/sessions/record.h"
#include "monitor/supervise/attempts.h"

typedef enum {
    /* The monitor sends one of these, and shuts its end when the command is over. The body is a
     * bool, whether other commands ran at the time, and then the ports of Loopback.withheld. */
    LINK_SHARING, /* on the session's loopback; with the command's /proc */
    LINK_APART,   /* with its network namespace */
    /* The holder's each have a LinkNote. */
    LINK_READY,
    LINK_REFUSAL,
    LINK_CONNECTION,
    LINK_WARNING,
    LINK_DONE, /* nothing was left out */
} LinkKind;

typedef struct {
    char target[sizeof(TargetText)], text[256], key[32], remedy[64];
    unsigned port;
    uint64_t sent, received;
    bool is_uncertain; /* it may be another command's */
} LinkNote;

/* The holder's is bound, and any other connected. Reports through errno. */
int link_socket(const Session *session, bool is_holder);
/* Sends `hello`, and returns once the servers of other commands can be reached. From then on,
 * what the session's relay does for this command is added to the lists; `denied` is NULL if it
 * uses none. */
bool link_open(const Session *session, const Message *hello, Attempts *denied, Traffic *traffic);
/* Waits for the rest of that. */
void link_close(void);

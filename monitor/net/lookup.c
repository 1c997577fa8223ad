#include "monitor/net/lookup.h"

#include <netdb.h>
#include <pthread.h>

enum { THREAD_STACK = 512 << 10 };

int host_look_up(const char *name, Addresses *addresses)
{
    struct addrinfo *found = NULL;
    int error = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
        addresses_add(addresses, endpoint_from(entry->ai_addr).address);
    if (found)
        freeaddrinfo(found);
    return error;
}

bool lookup_start_thread(void *(*work)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    bool is_started = pthread_create(&thread, &attributes, work, argument) == 0;
    pthread_attr_destroy(&attributes);
    return is_started;
}

#include "monitor/net/proxy.h"

#include <netdb.h>
#include <pthread.h>
#include <time.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "monitor/net/lookup.h"

enum { PATIENCE_MS = 15000, LOOK_NANOSECONDS = 50000000, PLACEHOLDERS = 1 << 17 };
/* 198.18.0.0/15 is set aside for benchmarks, and leads nowhere. */
static const uint32_t first_placeholder = 198U << 24 | 18U << 16;

/* Static, since the thread may outlast the wait for it. */
static struct {
    char name[HOST_MAX_LENGTH + 1];
    Addresses addresses;
    int error;
} search;

static void *look_up(void *)
{
    search.error = host_look_up(search.name, &search.addresses);
    return NULL;
}

static bool await_thread(pthread_t thread)
{
    for (int64_t deadline = clock_ms() + PATIENCE_MS; clock_ms() < deadline; interrupt_poll()) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        long nanoseconds = until.tv_nsec + LOOK_NANOSECONDS;
        until =
            (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
        if (pthread_timedjoin_np(thread, NULL, &until) == 0)
            return true;
    }
    pthread_detach(thread);
    return false;
}

bool proxy_begin(Network *network)
{
    pthread_t thread;
    if (!proxy_in_force(network->grant, &network->proxy))
        return false;
    if (!network->proxy.host)
        return true;
    memcpy(search.name, network->proxy.host, strnlen(network->proxy.host, HOST_MAX_LENGTH));
    int error = pthread_create(&thread, NULL, look_up, NULL) == 0 && await_thread(thread)
                    ? search.error
                    : EAI_AGAIN;
    if (error)
        return fail("proxy: cannot look up %s: %s; check its name, or give its address",
                    network->proxy.host, gai_strerror(error));
    network->proxy_addresses = search.addresses;
    return true;
}

bool proxy_carries(const Network *network, const char *host, unsigned port)
{
    Address address;
    bool is_local =
        address_parse(host, &address) ? address_is_loopback(&address) : host_is_localhost(host);
    return network->proxy.host && !is_local && !proxy_is_bypassed(&network->proxy, host, port);
}

/* An address that is granted as such keeps its own meaning. */
Addresses proxy_placeholder(Network *network, const char *name)
{
    EACH (answer, network->answered)
        if (text_equal(answer->name, name))
            return answer->addresses;
    Address address;
    do {
        uint32_t bytes =
            htonl(first_placeholder + 1 + network->placeholders++ % (PLACEHOLDERS - 2));
        address = address_from_ipv4(&bytes);
    } while (network_find(network->grant->granted.network, address_show(&address).text, 0));
    return (Addresses){{address}, 1};
}

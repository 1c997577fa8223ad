#include "launcher/net/resolver.h"

#include <netdb.h>
#include <pthread.h>

#include "base/fd.h"
#include "launcher/net/dns.h"
#include "launcher/net/workshop.h"

enum { LOOKUPS_MAX = 64, WAITING_MAX = 2048, QUERY_MAX_SIZE = 1500, THREAD_STACK = 512 << 10 };

typedef struct Asker {
    Question question;
    SocketAddress from;
    struct Asker *next;
} Asker;

/* Its thread writes `addresses` and `error`, and nothing else of the process. */
typedef struct {
    char name[HOST_MAX_LENGTH + 1]; /* empty if the slot is free */
    Addresses addresses;
    int error, done;
    unsigned char index;
    Asker *askers;
} Lookup;

typedef struct {
    Network *network;
    Watch queries, results;
    int done; /* threads write their lookup's index here */
    Lookup lookups[LOOKUPS_MAX];
    size_t waiting;
} Resolver;

static void *look_up(void *argument)
{
    Lookup *lookup = argument;
    struct addrinfo *found = NULL;
    lookup->error =
        getaddrinfo(lookup->name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
        addresses_add(&lookup->addresses, endpoint_from(entry->ai_addr).address);
    if (found)
        freeaddrinfo(found);
    write_all(lookup->done, &lookup->index, 1);
    return NULL;
}

static bool start_thread(Lookup *lookup)
{
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    bool is_started = pthread_create(&thread, &attributes, look_up, lookup) == 0;
    pthread_attr_destroy(&attributes);
    return is_started;
}

/* Those who ask for a name that is being looked up share the answer. */
static Lookup *lookup_for(Resolver *resolver, const char *name)
{
    Lookup *vacant = NULL;
    for (Lookup *lookup = resolver->lookups; lookup < resolver->lookups + LOOKUPS_MAX; lookup++) {
        if (text_equal(lookup->name, name))
            return lookup;
        vacant = *lookup->name ? vacant : lookup;
    }
    if (!vacant)
        return NULL;
    *vacant =
        (Lookup){.done = resolver->done, .index = (unsigned char)(vacant - resolver->lookups)};
    memcpy(vacant->name, name, strnlen(name, HOST_MAX_LENGTH));
    if (start_thread(vacant))
        return vacant;
    *vacant->name = '\0';
    return NULL;
}

static void reply(const Resolver *resolver, const Asker *asker, ns_rcode code,
                  const Addresses *addresses)
{
    unsigned char packet[NS_PACKETSZ];
    size_t length = dns_reply(&asker->question, code, addresses, packet);
    sendto(resolver->queries.fd, packet, length, 0, &asker->from.any,
           asker->from.length); /* if lost, it asks again */
}

static void on_result(void *owner)
{
    Resolver *resolver = owner;
    unsigned char index;
    if (read(resolver->results.fd, &index, 1) != 1)
        return;
    Lookup *lookup = &resolver->lookups[index];
    if (lookup->error)
        network_blame_proxy(resolver->network, lookup->name);
    if (!resolver->network->is_closing)
        network_admit(resolver->network, lookup->name, &lookup->addresses);
    bool is_unknown = !lookup->error || lookup->error == EAI_NONAME || lookup->error == EAI_NODATA;
    ns_rcode code = lookup->addresses.count ? ns_r_noerror
                    : is_unknown            ? ns_r_nxdomain
                                            : ns_r_servfail;
    for (Asker *asker; (asker = lookup->askers); resolver->waiting--) {
        lookup->askers = asker->next;
        reply(resolver, asker, code, &lookup->addresses);
        free(asker);
    }
    *lookup->name = '\0';
}

static void on_query(void *owner)
{
    Resolver *resolver = owner;
    unsigned char packet[QUERY_MAX_SIZE];
    Asker asker = {.from = SOCKET_ADDRESS_EMPTY};
    ssize_t length = recvfrom(resolver->queries.fd, packet, sizeof packet, 0, &asker.from.any,
                              &asker.from.length);
    if (length <= 0 || !dns_parse(packet, (size_t)length, &asker.question))
        return;
    const char *name = asker.question.name;
    bool is_host_name = *name && !text_ends(name, ".arpa");
    if (!is_host_name || !network_find(resolver->network->grant->granted.network, name, 0)) {
        if (is_host_name)
            network_deny_unlisted(resolver->network, name, 0);
        reply(resolver, &asker, ns_r_nxdomain, NULL);
        return;
    }
    bool wants_address = asker.question.type == ns_t_a || asker.question.type == ns_t_aaaa;
    Lookup *lookup =
        wants_address && resolver->waiting < WAITING_MAX ? lookup_for(resolver, name) : NULL;
    if (!lookup) {
        reply(resolver, &asker, wants_address ? ns_r_servfail : ns_r_noerror, NULL);
        return;
    }
    asker.next = lookup->askers;
    lookup->askers = memcpy(must_have(malloc(sizeof asker)), &asker, sizeof asker);
    resolver->waiting++;
}

bool resolver_begin(Network *network)
{
    Resolver *resolver = arena_alloc(sizeof *resolver);
    SocketAddress address = endpoint_address(endpoint_at(RESOLVER_ADDRESS, NS_DEFAULTPORT));
    int results[2];
    resolver->network = network;
    resolver->queries =
        WATCH(workshop_order(network->workshop, AF_INET, SOCK_DGRAM), on_query, resolver);
    if (resolver->queries.fd < 0 || bind(resolver->queries.fd, &address.any, address.length) < 0 ||
        pipe2(results, O_CLOEXEC) < 0)
        return fail_errno("cannot start the resolver");
    setsockopt(resolver->queries.fd, SOL_SOCKET, SO_RCVBUF, &(int){1 << 20},
               sizeof(int)); /* fewer retries in a burst */
    resolver->results = WATCH(results[0], on_result, resolver);
    resolver->done = results[1];
    return loop_want(&resolver->queries, EPOLLIN) && loop_want(&resolver->results, EPOLLIN);
}

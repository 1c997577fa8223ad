#include "monitor/net/resolver.h"

#include <netdb.h>

#include "base/fd.h"
#include "monitor/net/denials.h"
#include "monitor/net/dns.h"
#include "monitor/net/lookup.h"
#include "monitor/net/outgoing.h"
#include "monitor/net/proxy.h"

enum { LOOKUPS_MAX = 64, WAITING_MAX = 2048 };

typedef struct Resolver Resolver;

typedef struct Asker {
    Question question;
    ReplyPath path;
    struct Asker *next;
} Asker;

/* Its thread writes `addresses` and `error`, and nothing else of the process. */
typedef struct {
    Resolver *resolver;
    char name[HOST_MAX_LENGTH + 1]; /* empty if the slot is free */
    Addresses addresses;
    int error;
    Watch patience;
    bool is_overdue;
} Lookup;

struct Resolver {
    Network *network;
    Watch queries, results;
    int done; /* threads write their lookup's index here */
    Lookup lookups[LOOKUPS_MAX];
    Asker *askers; /* the oldest first; each waits for a look-up, or for a free slot */
    size_t waiting;
};

static void *look_up(void *argument)
{
    Lookup *lookup = argument;
    lookup->error = host_look_up(lookup->name, &lookup->addresses);
    unsigned char index = (unsigned char)(lookup - lookup->resolver->lookups);
    write_all(lookup->resolver->done, &index, 1);
    return NULL;
}

static void reply(const Asker *asker, ns_rcode code, const Addresses *addresses)
{
    unsigned char packet[NS_PACKETSZ];
    size_t length = dns_reply(&asker->question, code, addresses, packet);
    asker->path.send(&asker->path, packet, length);
}

static void reply_to_all(Resolver *resolver, const char *name, ns_rcode code,
                         const Addresses *addresses)
{
    for (Asker **link = &resolver->askers, *asker; (asker = *link);) {
        if (!text_equal(asker->question.name, name)) {
            link = &asker->next;
            continue;
        }
        reply(asker, code, addresses);
        *link = asker->next;
        resolver->waiting--;
        free(asker);
    }
}

static void on_overdue(void *owner)
{
    Lookup *lookup = owner;
    loop_close(&lookup->patience);
    lookup->is_overdue = true;
    network_blame_proxy(lookup->resolver->network, lookup->name);
    reply_to_all(lookup->resolver, lookup->name, ns_r_servfail, NULL);
}

/* With an empty name, a free slot. */
static Lookup *lookup_of(Resolver *resolver, const char *name)
{
    for (size_t i = 0; i < LOOKUPS_MAX; i++)
        if (text_equal(resolver->lookups[i].name, name))
            return &resolver->lookups[i];
    return NULL;
}

/* Those who ask for a name that is being looked up share the answer. */
static void start_lookup(Resolver *resolver, const char *name)
{
    Lookup *lookup = lookup_of(resolver, name) ? NULL : lookup_of(resolver, "");
    if (!lookup)
        return;
    *lookup = (Lookup){resolver, .patience = WATCH(-1, on_overdue, lookup)};
    memcpy(lookup->name, name, strnlen(name, HOST_MAX_LENGTH));
    if (!lookup_start_thread(look_up, lookup)) {
        reply_to_all(resolver, lookup->name, ns_r_servfail, NULL);
        *lookup->name = '\0';
    } else if (network_has_unused_proxy(resolver->network)) {
        loop_set_timer(&lookup->patience, PATIENCE_BEHIND_PROXY_MS);
    }
}

static void start_next_lookup(Resolver *resolver)
{
    const Asker *asker = resolver->askers;
    while (asker && lookup_of(resolver, asker->question.name))
        asker = asker->next;
    if (asker)
        start_lookup(resolver, asker->question.name);
}

static ns_rcode admit(Network *network, const char *name, Addresses *addresses)
{
    outgoing_admit(network, name, addresses);
    return addresses->count ? ns_r_noerror : ns_r_nxdomain;
}

static void on_result(void *owner)
{
    Resolver *resolver = owner;
    unsigned char index;
    if (read(resolver->results.fd, &index, 1) != 1)
        return;
    Lookup *lookup = &resolver->lookups[index];
    loop_close(&lookup->patience);
    if (resolver->network->is_closing)
        return;
    if (lookup->error)
        network_blame_proxy(resolver->network, lookup->name);
    bool has_failed = lookup->error && lookup->error != EAI_NONAME && lookup->error != EAI_NODATA;
    ns_rcode code =
        has_failed ? ns_r_servfail : admit(resolver->network, lookup->name, &lookup->addresses);
    reply_to_all(resolver, lookup->name, code, &lookup->addresses);
    *lookup->name = '\0';
    start_next_lookup(resolver);
}

static void await_lookup(Resolver *resolver, const Asker *asker)
{
    const Lookup *lookup = lookup_of(resolver, asker->question.name);
    if (resolver->waiting == WAITING_MAX || (lookup && lookup->is_overdue)) {
        reply(asker, ns_r_servfail, NULL);
        return;
    }
    Asker **last = &resolver->askers;
    while (*last)
        last = &(*last)->next;
    *last = memcpy(must_have(malloc(sizeof *asker)), asker, sizeof *asker);
    resolver->waiting++;
    start_lookup(resolver, asker->question.name);
}

/* What a sandbox with its own root finds in /etc/hosts. */
static bool is_own_name(const char *name)
{
    char own[HOST_MAX_LENGTH + 1] = "";
    gethostname(own, sizeof own - 1);
    return text_equal(name, "localhost") || strcasecmp(name, own) == 0;
}

static void answer(Resolver *resolver, const Asker *asker)
{
    Network *network = resolver->network;
    const char *name = asker->question.name;
    if (!*name || text_ends(name, ".in-addr.arpa") || text_ends(name, ".ip6.arpa")) {
        reply(asker, ns_r_nxdomain, NULL);
    } else if (network->is_brokered && is_own_name(name)) {
        Addresses loopback = addresses_of_loopback(in6addr_loopback);
        reply(asker, ns_r_noerror, &loopback);
    } else if (!network_find(network->grant->granted.network, name, 0)) {
        if (network->supervisor->sandbox->spec.has_relay)
            network_deny_unlisted(network, name, 0);
        reply(asker, ns_r_nxdomain, NULL);
    } else if (asker->question.type != ns_t_a && asker->question.type != ns_t_aaaa) {
        reply(asker, ns_r_noerror, NULL);
    } else if (host_is_localhost(name)) { /* RFC 6761; not every host's resolver knows it */
        Addresses loopback = addresses_of_loopback(in6addr_loopback);
        reply(asker, admit(network, name, &loopback), &loopback);
    } else if (proxy_carries(network, name, 0)) {
        Addresses placeholder = proxy_placeholder(network, name);
        reply(asker, admit(network, name, &placeholder), &placeholder);
    } else {
        await_lookup(resolver, asker);
    }
}

bool resolver_ask(Network *network, const unsigned char *packet, size_t length,
                  const ReplyPath *path)
{
    Asker asker = {.path = *path};
    if (network->is_closing || !dns_parse(packet, length, &asker.question))
        return false;
    answer(network->resolver, &asker);
    return true;
}

/* A reply that is lost is asked for again. */
static void send_datagram(const ReplyPath *path, const unsigned char *packet, size_t length)
{
    sendto((int)path->ticket, packet, length, 0, &path->to.any, path->to.length);
}

static void on_query(void *owner)
{
    Resolver *resolver = owner;
    unsigned char packet[QUERY_MAX_SIZE];
    ReplyPath path = {send_datagram, (uint64_t)resolver->queries.fd, SOCKET_ADDRESS_EMPTY};
    ssize_t length =
        recvfrom(resolver->queries.fd, packet, sizeof packet, 0, &path.to.any, &path.to.length);
    if (length > 0 && resolver->network->identify)
        resolver->network->sender = resolver->network->identify(resolver->queries.fd, &path.to);
    if (length > 0)
        resolver_ask(resolver->network, packet, (size_t)length, &path);
}

bool resolver_begin(Network *network)
{
    Resolver *resolver = arena_alloc(sizeof *resolver);
    SocketAddress address = endpoint_address(endpoint_at(RESOLVER_ADDRESS, NS_DEFAULTPORT));
    int results[2];

    resolver->network = network;
    network->resolver = resolver;
    if (pipe2(results, O_CLOEXEC) < 0)
        return fail_errno("cannot start the resolver");
    resolver->results = WATCH(results[0], on_result, resolver);
    resolver->done = results[1];
    if (network->is_brokered)
        return loop_want(&resolver->results, EPOLLIN);
    resolver->queries = WATCH(network->supervisor->sockets[SOCKET_UDP], on_query, resolver);
    if (resolver->queries.fd < 0 || bind(resolver->queries.fd, &address.any, address.length) < 0)
        return fail_errno("cannot start the resolver");
    /* For fewer retries in a burst. */
    setsockopt(resolver->queries.fd, SOL_SOCKET, SO_RCVBUF, &(int){1 << 20}, sizeof(int));
    return loop_want(&resolver->queries, EPOLLIN) && loop_want(&resolver->results, EPOLLIN);
}

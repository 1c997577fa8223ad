#include "monitor/net/outgoing.h"

#include <errno.h>
#include <stdio.h>

#include "monitor/net/answers.h"
#include "monitor/net/denials.h"
#include "monitor/net/dial.h"
#include "monitor/net/listeners.h"
#include "monitor/net/private_addresses.h"
#include "monitor/net/proxy.h"

typedef struct {
    char host[HOST_MAX_LENGTH + 1]; /* under which it is granted; empty if it is not */
    Addresses addresses;            /* the one dialled, then those that may stand in for it */
} Destination;

static Destination destination_of(const Network *network, Endpoint dialled)
{
    Entries granted = network->grant->granted.network;
    const Answered *answer = network_answer_with(network, &dialled.address, dialled.port);
    const Entry *localhost = network_find_localhost(granted, dialled.port);
    AddressText literal = address_show(&dialled.address);
    Destination destination = {.addresses = {{dialled.address}, 1}};
    const char *host = "";
    if (answer) {
        host = answer->name;
        for (size_t i = 0; i < answer->addresses.count; i++)
            addresses_add(&destination.addresses, answer->addresses.at[i]);
    } else if (network_find(granted, literal.text, dialled.port)) {
        host = literal.text;
    } else if (localhost && address_is_loopback(&dialled.address)) {
        host = localhost->text;
        destination.addresses = addresses_of_loopback(dialled.address);
    }
    snprintf(destination.host, sizeof destination.host, "%s", host);
    return destination;
}

/* A name that the proxy carries has only a placeholder, which is never dialled. */
static const char *guarded_class(const Network *network, const char *host, Endpoint endpoint)
{
    bool is_placeholder = !address_parse(host, &(Address){0}) && proxy_carries(network, host, 0);
    return is_placeholder ? NULL : private_address_class(network->grant, endpoint);
}

static void explain_refusal(Network *network, Endpoint dialled)
{
    const Answered *answer = network_answer_with(network, &dialled.address, dialled.port);
    AddressText literal = address_show(&dialled.address);
    answer = answer ? answer : network_answer_with(network, &dialled.address, 0);
    const char *host = answer ? answer->name : literal.text;
    const char *class = guarded_class(network, host, dialled);
    if (!network_find(network->grant->granted.network, host, dialled.port))
        network_deny_unlisted(network, host, dialled.port);
    else if (class)
        network_deny_private(network, host, dialled, class);
    else
        network_deny(network, host, dialled.port, "network",
                     "this port is open only at an address that was just looked up, or is listed");
}

bool outgoing_is_open(const Network *network, Endpoint dialled)
{
    return *destination_of(network, dialled).host;
}

/* On loopback it is most likely a server of the command's own that is not up yet. */
void outgoing_note_refusal(Network *network, Endpoint dialled)
{
    if (!address_is_loopback(&dialled.address))
        explain_refusal(network, dialled);
}

static bool is_granted_as_address(const Network *network, Endpoint dialled)
{
    Entries granted = network->grant->granted.network;
    return network_find(granted, address_show(&dialled.address).text, dialled.port) ||
           (address_is_loopback(&dialled.address) && network_find_localhost(granted, dialled.port));
}

/* Every address that may be dialled passes the guard here, whatever the resolver said earlier. */
void outgoing_connect(Network *network, int client, Endpoint dialled)
{
    Destination to = destination_of(network, dialled);
    Addresses allowed = {{dialled.address}, 1};
    if (!*to.host || guarded_class(network, to.host, dialled)) {
        explain_refusal(network, dialled);
        relay_refuse(client);
        return;
    }
    /* What is meant for localhost must not leave by way of another name's addresses. */
    for (const Address *other = to.addresses.at + 1; other < to.addresses.at + to.addresses.count;
         other++)
        if (address_is_loopback(other) == address_is_loopback(&dialled.address) &&
            !private_address_class(network->grant, (Endpoint){*other, dialled.port}))
            addresses_add(&allowed, *other);
    Route route = {.dialled = dialled, .is_by_name = !is_granted_as_address(network, dialled)};
    memcpy(route.host, to.host, sizeof route.host);
    dial_out(network, client, &route, &allowed);
}

/* The command could not bind such a port itself, so one listener may take it on every address. */
static bool has_listener_everywhere(const Entry *entry)
{
    return text_equal(entry->text, "*") && entry->port < FIRST_UNPRIVILEGED_PORT;
}

static bool open_listener_for(Network *network, const char *name, Endpoint endpoint)
{
    if (network->is_brokered ||
        listener_open(network, LISTENER_ON_DEMAND, endpoint, outgoing_connect))
        return true;
    if (errno == EADDRINUSE)
        network_deny(network, name, endpoint.port, NULL,
                     "the command listens on this port at every address; have it bind 127.0.0.1");
    return false;
}

static bool admit_address(Network *network, const char *name, Address address)
{
    bool is_admitted = false;
    EACH (entry, network->grant->granted.network) {
        Endpoint endpoint = {address, entry->port};
        if (network_find((Entries){entry, 1, 0}, name, entry->port) &&
            !guarded_class(network, name, endpoint))
            is_admitted |=
                has_listener_everywhere(entry) || open_listener_for(network, name, endpoint);
    }
    return is_admitted;
}

void outgoing_admit(Network *network, const char *name, Addresses *addresses)
{
    Addresses kept = {0};
    for (size_t i = 0; i < addresses->count; i++)
        if (admit_address(network, name, addresses->at[i]))
            addresses_add(&kept, addresses->at[i]);
    if (kept.count) {
        network_remember(network, name, &kept);
    } else if (addresses->count) {
        Endpoint first = {addresses->at[0],
                          network_find(network->grant->granted.network, name, 0)->port};
        const char *class = guarded_class(network, name, first);
        if (class)
            network_deny_private(network, name, (Endpoint){first.address, 0}, class);
    }
    *addresses = kept;
}

static bool open_fixed_listener(Network *network, const Entry *entry)
{
    Endpoint listed = {.port = entry->port};
    if (host_is_localhost(entry->text))
        return listener_open_pair(network, LISTENER_INSIDE, "127.0.0.1", "::1", entry->port,
                                  outgoing_connect);
    return !address_parse(entry->text, &listed.address) ||
           listener_open(network, LISTENER_INSIDE, listed, outgoing_connect);
}

/* The listeners for every address come first, since they could not be opened beside another. */
bool outgoing_begin(Network *network)
{
    Entries granted = network->grant->granted.network;
    EACH (entry, granted)
        if (has_listener_everywhere(entry) &&
            !listener_open_pair(network, LISTENER_INSIDE, "0.0.0.0", "::", entry->port,
                                outgoing_connect))
            return fail_errno("cannot relay port %u", entry->port);
    EACH (entry, granted)
        if (!open_fixed_listener(network, entry))
            return errno == EINVAL ? fail("cannot relay %s: a link-local or multicast IPv6 address "
                                          "needs `network: true`",
                                          entry->spelled)
                                   : fail_errno("cannot relay %s", entry->spelled);
    return true;
}

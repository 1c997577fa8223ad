#include "worker/protocols.h"
#include "worker/swap.h"

static void *open_tunnel(GatewayLink *)
{
    return must_have(calloc(1, sizeof(Scrubber)));
}

static bool pass(Peer *from, Peer *to, Scrubber *scrubber)
{
    if (!from->in.length || !peer_has_room(to))
        return false;
    if (scrubber)
        scrubber_add(scrubber, from->in.data, from->in.length, &to->out);
    else
        buffer_add(&to->out, from->in.data, from->in.length);
    buffer_truncate(&from->in, 0);
    return true;
}

static bool step(GatewayLink *link)
{
    Peer *client = &link->client, *server = &link->server;
    bool has_changed = pass(client, server, NULL);
    has_changed |= pass(server, client, link->origin.has_secrets ? link->state : NULL);
    if (!server->has_ended || server->in.length)
        return has_changed;
    size_t before = client->out.length;
    scrubber_end(link->state, &client->out);
    if (server->is_broken && !client->out.length)
        link->stage = LINK_FAILED;
    else
        peer_shut(client);
    return has_changed || client->out.length > before;
}

static void close_tunnel(void *state)
{
    scrubber_end(state, NULL);
    free(state);
}

const Protocol protocol_tunnel = {open_tunnel, step, close_tunnel};

#include <unistd.h>

#include "base/error.h"
#include "ipc/gateway.h"
#include "worker/hello_name.h"
#include "worker/http_names.h"
#include "worker/worker.h"

enum { LARGEST_REQUEST = 4 << 20 };
/* A process may send a descriptor only while all that its user has in flight fit its own limit. */
enum { ROOM_TO_SEND = 1 << 20 };

extern const Filter filter_worker, filter_worker_sockets, filter_worker_gateway;

const WorkerType worker_types[WORKER_KINDS] = {
    [WORKER_SOCKETS] = {sockets_prepare, sockets_serve, &filter_worker_sockets, 32, 3600,
                        .descriptors = ROOM_TO_SEND},
    [WORKER_DNS] = {dns_prepare, dns_serve, &filter_worker, 32, 3600},
    [WORKER_HELLO] = {hello_prepare, hello_serve, &filter_worker, 64, 3600},
    [WORKER_HTTP_NAMES] = {http_names_prepare, http_names_serve, &filter_worker, 32, 3600},
    [WORKER_DIFF] = {NULL, patch_serve, &filter_worker, 384, 600},
    [WORKER_SEARCH] = {search_prepare, search_serve, &filter_worker, 256, 3600},
    [WORKER_GATEWAY] = {gateway_prepare, NULL, &filter_worker_gateway, 2048, UINT32_MAX,
                        gateway_run, 2 * GATEWAY_MOST_LINKS},
};

static const WorkerType *set_up(int channel)
{
    AUTO_MESSAGE(setup);
    if (!worker_detach(channel))
        return NULL;
    if (!channel_receive(channel, LARGEST_REQUEST, &setup, NO_DEADLINE) ||
        setup.kind >= WORKER_KINDS)
        return fail("a worker was not told its job"), NULL;
    const WorkerType *type = &worker_types[setup.kind];
    if (type->prepare && !type->prepare(&setup))
        return NULL;
    return worker_confine(type) || fail_in("cannot confine a worker") ? type : NULL;
}

static bool serve_one(int channel, const WorkerType *type)
{
    AUTO_MESSAGE(request);
    AUTO_MESSAGE(reply);
    if (!channel_receive(channel, LARGEST_REQUEST, &request, NO_DEADLINE))
        return false;
    const void *mark = arena_mark();
    type->serve(&request, &reply);
    arena_release(mark);
    return channel_send(channel, reply.kind, &reply.body, reply.fd, NO_DEADLINE);
}

/* Ends without the exit handlers, which would make calls that the filter lacks. */
int worker_main(int channel)
{
    const WorkerType *type = set_up(channel);
    AUTO_BUFFER why = {0};
    buffer_add_text(&why, type ? "" : error_message());
    if (!channel_send(channel, type ? REPLY_DONE : REPLY_REFUSED, &why, -1, NO_DEADLINE) || !type)
        _exit(EXIT_CORDON);
    if (type->run)
        type->run(channel);
    while (type->serve && serve_one(channel, type))
        continue;
    _exit(0);
}

#include "monitor/net/readers.h"

#include <poll.h>
#include <sys/param.h>

#include "base/clock.h"
#include "monitor/workers/worker.h"
#include "policy/keys/hosts.h"

enum { PATIENCE_MS = 5000, USUAL_SIZE = 4096 };

static Worker hello_reader = {WORKER_HELLO, sizeof(Reading)};
static Worker http_reader = {WORKER_HTTP_NAMES, sizeof(Reading)};

static bool is_sound(StatedName *name)
{
    Address address;
    return memchr(name->text, '\0', sizeof name->text) && name->port <= UINT16_MAX &&
           (!*name->text || address_parse(name->text, &address) || host_name_clean(name->text));
}

static bool take_reading(const Buffer *reply, Reading *reading)
{
    if (reply->length != sizeof *reading)
        return false;
    memcpy(reading, reply->data, sizeof *reading);
    return reading->kind <= READING_WHOLE && reading->sequel <= THEN_ANYTHING &&
           is_sound(&reading->names[0]) && is_sound(&reading->names[1]);
}

static bool ask(Worker *worker, Unit unit, const char *bytes, size_t length, Reading *reading)
{
    const Message request = {unit, {(char *)bytes, MIN(length, UNIT_MAX_SIZE)}, -1};
    AUTO_MESSAGE(reply);
    return worker_call(worker, &request, &reply, clock_ms() + PATIENCE_MS) &&
           (take_reading(&reply.body, reading) || worker_reject(worker));
}

bool read_hello(const char *bytes, size_t length, Reading *reading)
{
    return ask(&hello_reader, UNIT_REQUEST, bytes, length, reading);
}

/* What follows a head is mostly body, which need not be copied. */
bool read_http(Unit unit, const char *bytes, size_t length, Reading *reading)
{
    if (!ask(&http_reader, unit, bytes, MIN(length, USUAL_SIZE), reading))
        return false;
    return length <= USUAL_SIZE || reading->kind == READING_WHOLE ||
           ask(&http_reader, unit, bytes, length, reading);
}

void readers_stop(void)
{
    worker_stop(&hello_reader);
    worker_stop(&http_reader);
}

bool peer_has_ended(int fd)
{
    return poll(&(struct pollfd){fd, POLLRDHUP, 0}, 1, 0) > 0;
}

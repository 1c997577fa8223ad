#include "monitor/net/answers.h"

#include <stdio.h>

enum { ANSWERS_MAX = 1024 };

static bool is_outdone(const Answered *answer, const char *name, const Addresses *addresses)
{
    bool is_part = text_equal(answer->name, name);
    for (size_t i = 0; is_part && i < answer->addresses.count; i++)
        is_part = addresses_have(addresses, &answer->addresses.at[i]);
    return is_part;
}

static void forget(Network *network, size_t index)
{
    Answered *answer = &network->answered.at[index];
    memmove(answer, answer + 1, (--network->answered.count - index) * sizeof *answer);
}

/* A repeat takes no new room, so asking for one name again and again forgets no other. */
void network_remember(Network *network, const char *name, const Addresses *addresses)
{
    Answered answer = {.addresses = *addresses};
    snprintf(answer.name, sizeof answer.name, "%s", name);
    for (size_t i = network->answered.count; i-- > 0;)
        if (is_outdone(&network->answered.at[i], name, addresses))
            forget(network, i);
    if (network->answered.count == ANSWERS_MAX)
        forget(network, 0);
    PUSH(network->answered, answer);
}

bool network_intercepts(const Network *network, const char *host, unsigned port)
{
    const Interceptor *interceptor = &network->interceptor;
    return interceptor->wants && interceptor->wants(interceptor->owner, host, port);
}

static bool leads_to(const Network *network, const Answered *answer, Endpoint endpoint)
{
    return addresses_have(&answer->addresses, &endpoint.address) &&
           network_find(network->grant->granted.network, answer->name, endpoint.port);
}

const Answered *network_answer_with(const Network *network, const Address *address, unsigned port)
{
    const Answered *latest = NULL;
    for (size_t i = network->answered.count; i-- > 0;) {
        const Answered *answer = &network->answered.at[i];
        if (!leads_to(network, answer, (Endpoint){*address, port}))
            continue;
        if (!port || !network->interceptor.wants || network_intercepts(network, answer->name, port))
            return answer;
        latest = latest ? latest : answer;
    }
    return latest;
}

bool network_gave(const Network *network, const char *name, Endpoint endpoint)
{
    EACH (answer, network->answered)
        if (text_equal(answer->name, name) && leads_to(network, answer, endpoint))
            return true;
    return false;
}

void network_note_use(Network *network, const char *host, unsigned port)
{
    attempts_add(&network->used, (Attempt){"connect", target_show(host, port).text, ""});
}

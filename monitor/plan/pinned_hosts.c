#include "monitor/plan/pinned_hosts.h"

#include <strings.h>

#include "base/buffer.h"

static bool has_host(PinnedHosts hosts, const char *name)
{
    EACH (pinned, hosts)
        if (strcasecmp(pinned->host, name) == 0)
            return true;
    return false;
}

/* The prefixes are set aside for benchmarks and for discarding. VPN clients that make up addresses
 * start at the other end of the first. */
static void pin(PinnedHosts *hosts, const char *host)
{
    static const char *const prefixes[] = {"", "100::"};
    PinnedHost pinned = {host};
    unsigned number = UINT16_MAX - 1 - (unsigned)hosts->count;
    if (address_parse(host, &pinned.address)) {
        PUSH(*hosts, pinned);
        return;
    }
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (address_parse(text_format("%s198.19.%u.%u", prefixes[i], number >> 8, number & 0xff),
                          &pinned.address))
            PUSH(*hosts, pinned);
}

PinnedHosts pinned_hosts(const Grant *grant)
{
    PinnedHosts hosts = {0};
    if (network_mode(grant->granted.network) != NETWORK_HOST)
        return hosts;
    HiddenSecrets secrets = hidden_secrets(grant);
    EACH (secret, secrets)
        EACH (site, secret->sites)
            if (!has_host(hosts, site->host))
                pin(&hosts, site->host);
    return hosts;
}

const char *pinned_host_at(PinnedHosts hosts, const Address *address)
{
    EACH (pinned, hosts)
        if (address_equal(&pinned->address, address))
            return pinned->host;
    return NULL;
}

const char *pinned_hosts_file(PinnedHosts hosts, const char *text)
{
    if (!hosts.count)
        return text;
    Buffer file = {0};
    Strings lines = text_data_lines(text);
    EACH (pinned, hosts)
        if (!address_parse(pinned->host, &(Address){0}))
            buffer_format(&file, "%s %s\n", address_show(&pinned->address).text, pinned->host);
    EACH (line, lines) {
        Strings words = text_split(text_copy(*line, strcspn(*line, "#")), " \t"), kept = {0};
        EACH (word, words)
            if (word == words.at || !has_host(hosts, *word))
                PUSH(kept, *word);
        if (kept.count > 1)
            buffer_format(&file, "%s\n", text_join(kept, " "));
    }
    return buffer_keep(&file);
}

/* The input is two lines of words, each a list of host patterns and address ranges. What both lists
 * grant must be exactly what their meeting grants. Nothing is looked up or dialled. */
#include <arpa/inet.h>

#include "policy/keys/lists.h"
#include "policy/keys/policy.h"
#include "tests/fuzz/targets.h"

enum { MAX_WORDS = 12 };

static Policy read_words(Strings words)
{
    Policy policy = policy_empty("");
    for (size_t i = 0; i < words.count && i < MAX_WORDS; i++) {
        policy_set(&policy, key_named("network"), words.at[i]);
        policy_set(&policy, key_named("private_networks"), words.at[i]);
    }
    return policy;
}

static void check_entry(const Entry *entry)
{
    Address address;
    struct in_addr legacy;
    Policy again = policy_empty("");
    require(entry->port > 0 && entry->port <= 65535, "%s does not mean `true`", entry->spelled);
    require(address_parse(entry->text, &address) || !inet_aton(entry->text, &legacy),
            "no resolver reads the name %s as an address", entry->text);
    require(policy_set(&again, key_named("network"), host_and_port(entry->text, entry->port)) &&
                again.network.count == 1 && text_equal(again.network.at->text, entry->text) &&
                again.network.at->port == entry->port,
            "%s reads back from how it is shown", entry->spelled);
}

static void check_host(const Policy *a, const Policy *b, const Policy *common, const char *host,
                       unsigned port)
{
    Address address;
    const Entry *granting = network_find(common->network, host, port);
    require(!granting ==
                !(network_find(a->network, host, port) && network_find(b->network, host, port)),
            "%s:%u is granted exactly if both lists grant it", host, port);
    require(!granting || !address_parse(host, &address) || !address_class(&address) ||
                text_equal(granting->text, host),
            "no wildcard grants %s, which is not public", host);
}

static void check_range(const Policy *a, const Policy *b, const Policy *common, const char *text)
{
    Range range;
    require(range_parse(text, &range), "the range %s reads back", text);
    require(ranges_hold(common->private_networks, &range.start) ==
                (ranges_hold(a->private_networks, &range.start) &&
                 ranges_hold(b->private_networks, &range.start)),
            "the start of %s is held exactly if both lists hold it", text);
}

void fuzz_hosts(const char *bytes, size_t length)
{
    Strings lines = pieces_of(bytes, length, '\n');
    Policy a = read_words(text_split(lines.at[0], " ")),
           b = read_words(text_split(lines.at[lines.count - 1], " ")), common;
    require(policy_intersect(&a, &b, SIDE_CEILING, &common), "hosts never conflict");
    Entries hosts = list_concat(a.network, b.network),
            ranges = list_concat(a.private_networks, b.private_networks);
    EACH (host, hosts) {
        check_entry(host);
        bool is_wild = *host->text == '*';
        check_host(&a, &b, &common, is_wild ? text_format("a%s", host->text + 1) : host->text,
                   host->port);
    }
    EACH (range, ranges)
        check_range(&a, &b, &common, range->text);
}

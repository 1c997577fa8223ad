/* The input is a packet for the stub resolver. The name judged must be the name in the packet, and
 * the reply must be well formed and answer that question. No socket is involved. */
#include "monitor/net/dns.h"

#include <resolv.h>

#include "tests/fuzz/targets.h"
#include "worker/dns_parser.h"

static void check_name(const unsigned char *packet, size_t length, const char *name)
{
    size_t at = NS_HFIXEDSZ;
    Strings labels = pieces_of(name, strlen(name), '.');
    EACH (label, labels) {
        size_t size = strlen(*label);
        require(at + size + 1 < length && packet[at] == size &&
                    strncasecmp(*label, (const char *)packet + at + 1, size) == 0,
                "the labels of %s are those of the packet", name);
        at += 1 + size;
    }
    require(packet[at] == 0, "%s is the whole name", name);
}

static Addresses most_addresses(void)
{
    Addresses addresses = {0};
    for (unsigned char i = 0; addresses.count < ADDRESSES_MAX; i++)
        addresses_add(&addresses, i % 4 ? (Address){.s6_addr = {0x20, 0x01, 0x0d, 0xb8, [15] = i}}
                                        : address_from_ipv4((unsigned char[]){192, 0, 2, i}));
    return addresses;
}

static void check_reply(const unsigned char *packet, const Question *question)
{
    unsigned char reply[NS_PACKETSZ];
    Addresses addresses = most_addresses();
    ns_msg message;
    ns_rr asked, answer;
    size_t length = dns_reply(question, ns_r_noerror, &addresses, reply);
    require(length <= sizeof reply && ns_initparse(reply, (int)length, &message) == 0 &&
                ns_parserr(&message, ns_s_qd, 0, &asked) == 0,
            "the reply is well formed");
    require(memcmp(reply, packet, 2) == 0, "the reply has the query's id");
    require(!*question->name || strcasecmp(ns_rr_name(asked), question->name) == 0,
            "the reply repeats the name %s", question->name);
    for (int i = 0; i < ns_msg_count(message, ns_s_an); i++)
        require(ns_parserr(&message, ns_s_an, i, &answer) == 0 &&
                    ns_rr_type(answer) == ns_rr_type(asked) &&
                    text_equal(ns_rr_name(answer), ns_rr_name(asked)),
                "answer %d fits the question", i);
    require(!dns_read_question(reply, length, &(Question){0}),
            "a reply is never taken for a query");
}

void fuzz_dns(const char *bytes, size_t length)
{
    const unsigned char *packet = (const unsigned char *)bytes;
    Question question;
    if (!dns_read_question(packet, length, &question))
        return;
    if (*question.name)
        check_name(packet, length, question.name);
    check_reply(packet, &question);
}

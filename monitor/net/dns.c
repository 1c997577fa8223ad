#include "monitor/net/dns.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/warning.h"
#include "monitor/workers/worker.h"

enum {
    FLAG_REPLY = 0x80,
    FLAG_RECURSION_DESIRED = 0x01,
    FLAG_RECURSION_AVAILABLE = 0x80,
    OFFSET_ANSWERS = 6,
    PATIENCE_MS = 5000
};

static Worker parser = {WORKER_DNS, sizeof(Question)};

static bool take_question(const Buffer *reply, const unsigned char *packet, size_t length,
                          Question *question)
{
    if (reply->length != sizeof *question)
        return false;
    memcpy(question, reply->data, sizeof *question);
    return question->start_length > NS_HFIXEDSZ + NS_QFIXEDSZ &&
           question->start_length <= MIN(length, sizeof question->start) &&
           memcmp(question->start, packet, question->start_length) == 0 &&
           memchr(question->name, '\0', sizeof question->name) &&
           (!*question->name || host_name_clean(question->name));
}

bool dns_parse(const unsigned char *packet, size_t length, Question *question)
{
    const Message request = {.body = {(char *)packet, length}, .fd = -1};
    AUTO_MESSAGE(reply);
    if (worker_call(&parser, &request, &reply, clock_ms() + PATIENCE_MS) &&
        (reply.kind == REPLY_REFUSED || take_question(&reply.body, packet, length, question) ||
         worker_reject(&parser)))
        return reply.kind != REPLY_REFUSED;
    warning("a DNS query was dropped: %s", error_message());
    return false;
}

void dns_stop(void)
{
    worker_stop(&parser);
}

/* The answer points at the question's name, and its lifetime is zero so that no client keeps it. */
static size_t write_answer(unsigned type, const Address *address, unsigned char *out)
{
    unsigned char size = type == ns_t_a ? NS_INADDRSZ : NS_IN6ADDRSZ;
    const unsigned char fixed[] = {
        NS_CMPRSFLGS, NS_HFIXEDSZ, 0, (unsigned char)type, 0, ns_c_in, 0, 0, 0, 0, 0, size};
    memcpy(mempcpy(out, fixed, sizeof fixed), address->s6_addr + sizeof *address - size, size);
    return sizeof fixed + size;
}

size_t dns_reply(const Question *question, ns_rcode code, const Addresses *addresses,
                 unsigned char reply[NS_PACKETSZ])
{
    enum { LONGEST_ANSWER = 2 + NS_RRFIXEDSZ + NS_IN6ADDRSZ };
    size_t length = question->start_length;
    memcpy(reply, question->start, length);
    reply[2] = FLAG_REPLY | (reply[2] & FLAG_RECURSION_DESIRED);
    reply[3] = (unsigned char)(FLAG_RECURSION_AVAILABLE | code);
    memset(reply + OFFSET_ANSWERS, 0, NS_HFIXEDSZ - OFFSET_ANSWERS);
    for (size_t i = 0; addresses && i < addresses->count && length + LONGEST_ANSWER <= NS_PACKETSZ;
         i++) {
        if (question->type == (address_is_ipv4(&addresses->at[i]) ? ns_t_a : ns_t_aaaa)) {
            length += write_answer(question->type, &addresses->at[i], reply + length);
            reply[OFFSET_ANSWERS + 1]++;
        }
    }
    return length;
}

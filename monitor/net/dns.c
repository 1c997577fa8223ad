#include "monitor/net/dns.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <resolv.h>

#include "base/error.h"

enum {
    FLAG_REPLY = 0x80,
    FLAGS_OPCODE = 0x78,
    OFFSET_FLAGS = 2,
    FLAG_RECURSION_DESIRED = 0x01,
    FLAG_RECURSION_AVAILABLE = 0x80,
    OFFSET_ANSWERS = 6
};

static __typeof__(ns_initparse) *parse_message;
static __typeof__(ns_parserr) *parse_record;

/* Linking to the library would slow every launch, also those with no host list. */
bool dns_load_parser(void)
{
    if (parse_message && parse_record)
        return true;
    void *library = dlopen(LIBRESOLV_SO, RTLD_NOW);
    parse_message = library ? dlsym(library, "ns_initparse") : NULL;
    parse_record = library ? dlsym(library, "ns_parserr") : NULL;
    return (parse_message && parse_record) ||
           fail("cannot load the C library's DNS parser: %s", dlerror());
}

/* The first name has no earlier one to point to, so it may hold no pointer. SIZE_MAX if it does. */
static size_t first_name_length(const unsigned char *name, const unsigned char *end)
{
    size_t length = 0;
    while (name + length < end && name[length] && !(name[length] & NS_CMPRSFLGS))
        length += 1U + name[length];
    return name + length < end && !name[length] ? length + 1 : SIZE_MAX;
}

bool dns_parse(const unsigned char *packet, size_t length, Question *question)
{
    ns_msg message;
    ns_rr record;
    if (!dns_load_parser() || parse_message(packet, (int)length, &message) < 0 ||
        packet[OFFSET_FLAGS] & (FLAG_REPLY | FLAGS_OPCODE) || ns_msg_count(message, ns_s_qd) != 1 ||
        parse_record(&message, ns_s_qd, 0, &record) < 0)
        return false;
    size_t name_length = first_name_length(packet + NS_HFIXEDSZ, packet + length);
    if (name_length > NS_MAXCDNAME)
        return false;
    question->start_length = NS_HFIXEDSZ + name_length + NS_QFIXEDSZ;
    memcpy(question->start, packet, question->start_length);
    memcpy(question->name, ns_rr_name(record), strlen(ns_rr_name(record)) + 1);
    question->type = ns_rr_class(record) == ns_c_in ? ns_rr_type(record) : ns_t_invalid;
    if (!host_name_clean(question->name))
        question->name[0] = '\0';
    return true;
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

#include "worker/dns_parser.h"

#include <dlfcn.h>
#include <resolv.h>

#include "base/error.h"
#include "policy/keys/hosts.h"
#include "worker/worker.h"

enum { OFFSET_FLAGS = 2, FLAG_REPLY = 0x80, FLAGS_OPCODE = 0x78 };

#ifdef __GLIBC__
#include <gnu/lib-names.h>
#else
#define LIBRESOLV_SO NULL /* musl has the parser itself */
#endif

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

bool dns_read_question(const unsigned char *packet, size_t length, Question *question)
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

bool dns_prepare(Message *)
{
    return dns_load_parser();
}

void dns_serve(Message *request, Message *reply)
{
    Question question = {0};
    if (dns_read_question((unsigned char *)request->body.data, request->body.length, &question))
        buffer_add(&reply->body, &question, sizeof question);
    else
        reply->kind = REPLY_REFUSED;
}

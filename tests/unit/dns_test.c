/* The stub resolver's messages. Replies are read back with the C library's parser. */
#include <resolv.h>

#include "monitor/net/dns.h"
#include "tests/unit/support.h"
#include "worker/dns_parser.h"

enum { OFFSET_FLAGS = 2, OFFSET_QUESTIONS = 5 };

typedef struct {
    unsigned char bytes[NS_PACKETSZ];
    size_t length;
} Packet;

static Packet query_for(const char *name, ns_class class, ns_type type)
{
    Packet packet = {{'i', 'd', 1, 0, 0, 1}};
    int length = dn_comp(name, packet.bytes + NS_HFIXEDSZ, NS_MAXCDNAME, NULL, NULL);
    assert_true(length > 0);
    unsigned char *fixed = packet.bytes + NS_HFIXEDSZ + length;
    fixed[1] = (unsigned char)type;
    fixed[3] = (unsigned char)class;
    packet.length = NS_HFIXEDSZ + (size_t)length + NS_QFIXEDSZ;
    return packet;
}

/* From a copy of the exact size, so that a sanitizer sees any read past the end. */
static bool parse(Packet packet, Question *question)
{
    unsigned char *copy = must_have(malloc(packet.length ? packet.length : 1));
    bool is_query =
        dns_read_question(memcpy(copy, packet.bytes, packet.length), packet.length, question);
    free(copy);
    return is_query;
}

static Addresses answers_to(Packet query, const Addresses *known)
{
    Question question;
    Packet reply;
    ns_msg message;
    ns_rr record;
    Addresses found = {0};
    assert_true(parse(query, &question));
    reply.length = dns_reply(&question, ns_r_noerror, known, reply.bytes);
    assert_in_range(reply.length, query.length, NS_PACKETSZ);
    assert_int_equal(ns_initparse(reply.bytes, (int)reply.length, &message), 0);
    assert_memory_equal(reply.bytes, query.bytes, OFFSET_FLAGS);
    assert_memory_equal(reply.bytes + NS_HFIXEDSZ, query.bytes + NS_HFIXEDSZ,
                        query.length - NS_HFIXEDSZ);
    assert_true(ns_msg_getflag(message, ns_f_qr));
    for (int i = 0; i < ns_msg_count(message, ns_s_an); i++) {
        assert_int_equal(ns_parserr(&message, ns_s_an, i, &record), 0);
        assert_int_equal(ns_rr_ttl(record), 0);
        Address address = address_from_ipv4(ns_rr_rdata(record));
        if (ns_rr_type(record) == ns_t_aaaa)
            memcpy(&address, ns_rr_rdata(record), sizeof address);
        addresses_add(&found, address);
    }
    return found;
}

static void only_host_names_are_passed_on(void **)
{
    static const struct {
        const char *asked, *name;
    } rows[] = {
        {"Api.EXAMPLE.com", "api.example.com"},
        {"_a-b.example.com", "_a-b.example.com"},
        {"a\\.example.com", ""},
        {"other.org\\000.example.com", ""},
        {"a b.example.com", ""},
        {"*.example.com", ""},
        {"127.1", ""},
        {"0x7f000001", ""},
        {".", ""},
    };
    EACH_ROW (row, rows) {
        Question question;
        assert_true(parse(query_for(row->asked, ns_c_in, ns_t_a), &question));
        expect_text(row->asked, question.name, row->name);
    }
}

static void what_is_not_one_whole_query_is_ignored(void **)
{
    static const struct {
        size_t offset;
        unsigned char value;
    } damages[] = {
        {OFFSET_FLAGS, 0x80}, /* a reply */
        {OFFSET_FLAGS, ns_o_update << 3},
        {OFFSET_QUESTIONS, 0},
        {OFFSET_QUESTIONS, 2},
        {NS_HFIXEDSZ, 63},
        {NS_HFIXEDSZ, NS_CMPRSFLGS},
    };
    Question question;
    Packet good = query_for("example.com", ns_c_in, ns_t_a);
    assert_true(parse(good, &question));
    EACH_ROW (damage, damages) {
        Packet bad = good;
        bad.bytes[damage->offset] = damage->value;
        expect(!parse(bad, &question), "%u at %zu was accepted", damage->value, damage->offset);
    }
    while (good.length-- > 0)
        assert_false(parse(good, &question));
    Packet looping = {{0, 0, 1, 0, 0, 1, [NS_HFIXEDSZ] = NS_CMPRSFLGS, NS_HFIXEDSZ, 0, 1, 0, 1},
                      18};
    assert_false(parse(looping, &question));
}

static void a_reply_holds_the_addresses_of_the_type_asked(void **)
{
    static const struct {
        ns_class class;
        ns_type type;
        const char *address;
    } rows[] = {
        {ns_c_in, ns_t_a, "192.0.2.7"},
        {ns_c_in, ns_t_aaaa, "2001:db8::7"},
        {ns_c_in, ns_t_txt, NULL},
        {ns_c_chaos, ns_t_a, NULL},
    };
    Addresses known = {{endpoint_at("2001:db8::7", 0).address, endpoint_at("192.0.2.7", 0).address},
                       2};
    EACH_ROW (row, rows) {
        Addresses found = answers_to(query_for("Example.COM", row->class, row->type), &known);
        assert_int_equal(found.count, row->address != NULL);
        if (row->address)
            assert_string_equal(address_show(&found.at[0]).text, row->address);
    }
}

static void the_longest_reply_fits_one_packet(void **)
{
    const char *name = text_format("a%062d.a%062d.a%062d.z%060d", 0, 0, 0, 0);
    Addresses known = {0};
    for (int i = 0; i < 2 * ADDRESSES_MAX; i++)
        addresses_add(&known, endpoint_at(text_format("2001:db8::%d", i), 0).address);
    assert_int_equal(answers_to(query_for("a.test", ns_c_in, ns_t_aaaa), &known).count,
                     ADDRESSES_PER_FAMILY);
    assert_int_equal(answers_to(query_for(name, ns_c_in, ns_t_aaaa), &known).count, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_host_names_are_passed_on),
        cmocka_unit_test(what_is_not_one_whole_query_is_ignored),
        cmocka_unit_test(a_reply_holds_the_addresses_of_the_type_asked),
        cmocka_unit_test(the_longest_reply_fits_one_packet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Host patterns and address classes, as text: nothing here opens a socket. */
#include "tests/unit/support.h"

static void hosts_have_one_spelling(void **)
{
    static const struct {
        const char *written, *canonical;
    } rows[] = {
        {"Example.COM.", "example.com"},
        {"*.Example.com:022", "*.example.com:22"},
        {"[2001:DB8:0::1]:22", "[2001:db8::1]:22"},
        {"::ffff:192.0.2.7", "192.0.2.7"},
    };
    EACH_ROW (row, rows) {
        Policy policy = ceiling_from(text_format("network: ['%s']", row->written));
        expect_text(row->written, shown(&policy, "network"), row->canonical);
    }
}

static void unclear_hosts_are_refused(void **)
{
    static const char *const hosts[] = {
        "https://example.com/a",
        "me@example.com",
        "example.com:0",
        "example.com:65536",
        "example.com:",
        "a..com",
        "*example.com",
        "a.*.com",
        "*.",
        "127.1",
        "0x7f000001",
        "2130706433",
        "010.0.0.1",
        "10.0.0.0/8",
        "a b.com",
        "bücher.example",
        "true",
        "[::1]x",
    };
    EACH_ROW (host, hosts) {
        Policy policy = policy_empty("flags");
        expect(!policy_set(&policy, key_named("network"), *host), "%s was accepted", *host);
    }
}

static void patterns_cover_what_they_say(void **)
{
    static const struct {
        const char *pattern, *host;
        unsigned port;
        bool is_covered;
    } rows[] = {
        {"example.com", "example.com", 443, true},
        {"example.com", "example.com", 22, false},
        {"example.com", "a.example.com", 443, false},
        {"example.com:22", "example.com", 22, true},
        {"example.com:22", "example.com", 80, false},
        {"*.example.com", "a.b.example.com", 80, true},
        {"*.example.com", "example.com", 80, false},
        {"*.example.com", "badexample.com", 80, false},
        {"*", "example.org", 80, true},
        {"*", "example.org", 8080, false},
        {"*", "192.0.2.7", 80, true},
        {"*", "localhost", 80, false},
        {"*", "a.localhost", 80, false},
        {"*", "10.0.0.1", 80, false},
        {"*", "169.254.169.254", 80, false},
        {"localhost:8080", "localhost", 8080, true},
    };
    EACH_ROW (row, rows) {
        Policy policy = ceiling_from(text_format("network: ['%s']", row->pattern));
        expect((network_find(policy.network, row->host, row->port) != NULL) == row->is_covered,
               "%s and %s:%u", row->pattern, row->host, row->port);
    }
}

static void addresses_are_classed_in_every_spelling(void **)
{
    static const struct {
        const char *class, *addresses;
    } rows[] = {
        {"public", "192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 172.15.255.255 172.32.0.0 "
                   "100.63.255.255 100.128.0.0 64:ff9b::192.0.2.1"},
        {"loopback", "127.0.0.1 127.255.255.255 ::1 ::ffff:7f00:1 2002:7f00:1::"},
        {"private", "10.0.0.1 172.16.0.0 172.31.255.255 192.168.0.1 fd00:ec2::254 168.63.129.16"},
        {"link-local", "169.254.169.254 169.254.170.2 ::ffff:a9fe:a9fe 64:ff9b::a9fe:a9fe "
                       "2002:a9fe:a9fe:: fe80::1"},
        {"shared", "100.64.0.0 100.100.100.200 100.127.255.255"},
        {"multicast", "224.0.0.1 ff02::1"},
        {"unspecified", "0.0.0.0 0.1.2.3 ::"},
        {"reserved", "255.255.255.255 192.0.0.192 ::127.0.0.1 2001::1 64:ff9b:1::1"},
    };
    EACH_ROW (row, rows) {
        Strings texts = text_split(row->addresses, " ");
        EACH (text, texts) {
            Address address;
            assert_true(address_parse(*text, &address));
            const char *class = address_class(&address);
            expect_text(*text, class ? class : "public", row->class);
        }
    }
}

static void ranges_end_at_their_last_bit_and_keep_to_their_family(void **)
{
    Policy policy = ceiling_from("private_networks: [10.1.2.3/15, '::/0']");
    Address address;
    Range range;
    assert_string_equal(shown(&policy, "private_networks"), "10.0.0.0/15 ::/0");
    assert_true(address_parse("10.1.255.255", &address) &&
                ranges_hold(policy.private_networks, &address));
    assert_true(address_parse("10.2.0.0", &address) &&
                !ranges_hold(policy.private_networks, &address));
    assert_false(range_parse("10.0.0.0/33", &range) || range_parse("::/129", &range) ||
                 range_parse("10.0.0.0/", &range));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_have_one_spelling),
        cmocka_unit_test(unclear_hosts_are_refused),
        cmocka_unit_test(patterns_cover_what_they_say),
        cmocka_unit_test(addresses_are_classed_in_every_spelling),
        cmocka_unit_test(ranges_end_at_their_last_bit_and_keep_to_their_family),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Host patterns, address classes and the guard, as text: nothing here dials an address. */
#include "monitor/net/private_addresses.h"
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

static void a_url_gets_the_right_form(void **)
{
    static const struct {
        const char *url, *form;
    } rows[] = {
        {"https://example.com/a?b", "example.com"},
        {"example.com/a", "example.com"},
        {"http://me:password@example.com:8080/", "example.com:8080"},
        {"http://[2001:db8::1]/", "[2001:db8::1]"},
        {"git@example.com:team/project.git", "example.com:22"},
        {"ssh://example.com/project", "example.com:22"},
        {"postgres://example.com/db", "example.com:PORT"},
    };
    EACH_ROW (row, rows) {
        Policy policy = policy_empty("flags");
        assert_false(policy_set(&policy, key_named("network"), row->url));
        expect_part(row->url, error_message(), text_format("alone, as %s)", row->form));
    }
}

static void lists_intersect_by_name_and_port(void **)
{
    static const struct {
        const char *one, *other, *both;
    } rows[] = {
        {"['*.example.com']", "[API.example.com., example.com]", "api.example.com"},
        {"['*.example.com']", "['*.a.example.com:443']", "*.a.example.com:443"},
        {"['*']", "['*.example.com', 'example.com:22']", "*.example.com"},
        {"['*']", "[localhost, 10.0.0.1, 192.0.2.7]", "192.0.2.7"},
        {"[example.com:22]", "[example.com]", "false"},
        {"true", "[localhost:8080]", "localhost:8080"},
        {"true", "[]", "false"},
    };
    EACH_ROW (row, rows) {
        Policy one = ceiling_from(text_format("network: %s", row->one)), both;
        Policy other = ceiling_from(text_format("network: %s", row->other));
        assert_true(policy_intersect(&one, &other, SIDE_CEILING, &both));
        expect_text(row->other, shown(&both, "network"), row->both);
    }
}

static void only_the_ceiling_opens_the_guard(void **)
{
    static const struct {
        const char *ceiling, *granted, *address, *refusal;
    } rows[] = {
        {"network: ['*']", "['*']", "169.254.169.254", "link-local"},
        {"network: ['*']", "['*']", "fd00:ec2::254", "private"},
        {"network: ['*']", "['*']", "100.100.100.200", "shared"},
        {"network: ['*']", "['*']", "192.88.99.2", "reserved"},
        {"network: ['*']", "['*']", "2001:2::1", "reserved"},
        {"network: ['*']", "['*']", "2001:1ff::1", "reserved"},
        {"network: ['*']", "['*']", "2001:200::1", "none"},
        {"network: ['*']", "['*']", "64:ff9b:1::1", "reserved"},
        {"network: ['*']", "['*']", "5f00::1", "reserved"},
        {"network: true", "['*']", "169.254.169.254", "link-local"},
        {"network: true", "[10.0.0.1]", "10.0.0.1", "none"},
        {"network: true", "[10.0.0.1]", "10.0.0.2", "private"},
        {"network: [a.test, 10.0.0.1]", "[a.test]", "::ffff:10.0.0.1", "none"},
        {"network: [a.test, 10.0.0.1:22]", "[a.test]", "10.0.0.1", "private"},
        {"network: [a.test, localhost]", "[a.test]", "::1", "none"},
        {"network: [a.test, localhost]", "[a.test]", "0.0.0.0", "unspecified"},
        {"private_networks: [10.0.0.0/8]", "[a.test]", "10.1.2.3", "none"},
        {"private_networks: [10.0.0.0/8]", "[a.test]", "169.254.169.254", "link-local"},
        {"private_networks: ['::/0']", "[a.test]", "::ffff:169.254.169.254", "link-local"},
    };
    EACH_ROW (row, rows) {
        Grant grant = {.allowed = ceiling_from(row->ceiling),
                       .granted = ceiling_from(text_format("network: %s", row->granted))};
        const char *refusal = private_address_class(&grant, endpoint_at(row->address, 80));
        expect_text(text_format("%s, %s", row->ceiling, row->address), refusal ? refusal : "none",
                    row->refusal);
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
        cmocka_unit_test(a_url_gets_the_right_form),
        cmocka_unit_test(lists_intersect_by_name_and_port),
        cmocka_unit_test(only_the_ceiling_opens_the_guard),
        cmocka_unit_test(patterns_cover_what_they_say),
        cmocka_unit_test(addresses_are_classed_in_every_spelling),
        cmocka_unit_test(ranges_end_at_their_last_bit_and_keep_to_their_family),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

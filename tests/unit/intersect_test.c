/* Seeded properties of intersection, over every key. CORDON_TEST_SEED picks another seed. */
#include "tests/unit/support.h"

#include <sys/param.h>

#include "policy/keys/commands.h"
#include "policy/keys/glob_lists.h"
#include "policy/keys/hosts.h"
#include "policy/keys/lists.h"
#include "policy/keys/names.h"
#include "policy/keys/policy.h"
#include "policy/keys/rules.h"

enum { ROUNDS = 300, MOST_ITEMS = 4 };

#define PATHS "/ /a /a/b /a/b/c /a/c /ab /a-b /a.b/c /b"
#define GLOBS "/a/** /**/c /a/b !/a/b/c !/**/c /a*"
#define SIZES "1m 64m 3g none"

/* Few words that overlap often. They are also the probes of what a list permits. */
static const struct {
    const char *key, *words;
} samples[] = {
    {"fs_read", PATHS},
    {"fs_write", PATHS},
    {"fs", "list:/ read:/a edit:/a/b create,delete:/a execute:/a/b/c read,edit:/ab"},
    {"deny", GLOBS},
    {"protect", GLOBS},
    {"network", "* *:22 *.com *.example.com example.com a.example.com a.example.com:22 localhost "
                "*.localhost a.localhost 192.0.2.7 10.0.0.1 [2001:db8::1]:443"},
    {"http", "GET\ta.example/** POST\ta.example/x *\tb.example/**"},
    {"listen", "80 3000 8080"},
    {"unix_sockets", PATHS},
    {"env", "* A* AB* A AB ABC B"},
    {"secrets", "a=X a=Y b=X c=Z"},
    {"timeout", "1 90s 2h none"},
    {"memory", SIZES},
    {"pids", "1 256 none"},
    {"tmp_size", SIZES},
    {"max_output", SIZES},
    {"syscalls", "strict default nested"},
    {"deny_syscalls", "ptrace chmod kill"},
    {"trust", "external core"},
    {"fs_args", "none read write"},
    {"skills", "true false"},
    {"mode", "full jail off"},
    {"enabled", "true false"},
    {"trusted", PATHS},
    {"base_read", PATHS},
    {"private_networks", "0.0.0.0/0 10.0.0.0/8 10.1.0.0/16 10.1.2.3 ::/0 fd00::/8 fd00::1"},
    {"proxy", "http://proxy.example.com:3128"},
    {"commands", "ls make git"},
    {"exec.security", "deny allowlist full"},
    {"exec.ask", "always on-miss off"},
    {"exec.allow", "ls git git\tlog git\tlog\t-p git\tstatus"},
    {"isolation", "namespaces landlock auto"},
    {"toolchains", "auto rustup nvm go"},
    {"home", "mcp"},
    {"rootfs", "/image"},
    {"workspace_at", "/work"},
};
static const Side sides[] = {SIDE_BOTH, SIDE_CEILING};
static Strings words_of[64];
static unsigned seed = 1;

static size_t below(size_t bound)
{
    return (size_t)rand_r(&seed) % bound;
}

static int load_samples(void **)
{
    EACH_ROW (row, samples)
        words_of[key_named(row->key) - policy_keys] = text_split(row->words, " ");
    EACH_KEY (key)
        expect(words_of[key - policy_keys].count, "%s has no samples", key->name);
    return 0;
}

static Policy random_policy(void)
{
    Policy policy = policy_empty("random");
    EACH_KEY (key) {
        Strings words = words_of[key - policy_keys];
        for (size_t n =
                 below(key->kind == &kind_one_path || key == key_named("home") ? 2 : MOST_ITEMS);
             n > 0; n--)
            assert_true(policy_set(&policy, key, words.at[below(words.count)]));
    }
    if (below(6) == 0)
        policy.network = list_concat(policy.network, network_of_host(key_named("network")));
    return policy;
}

static Policy intersect(Policy a, Policy b, Side side)
{
    Policy common;
    expect(policy_intersect(&a, &b, side, &common), "%s", error_message());
    return common;
}

static bool takes_part(const Key *key, Side side)
{
    return (key->sides & side) == side && !key->is_shorthand;
}

static const char *exactly(const Key *key, const Policy *policy)
{
    Strings parts = key_show(key, policy);
    Entries list = key->kind->number ? (Entries){0} : key_list(key, policy);
    EACH (entry, list)
        PUSH(parts, text_format("%s=%s", entry->text, entry->variable ? entry->variable : ""));
    paths_sort(&parts);
    return text_join(parts, " ");
}

static void expect_same(Policy a, Policy b, Side side)
{
    EACH_KEY (key)
        if (takes_part(key, side))
            expect_text(key->name, exactly(key, &a), exactly(key, &b));
}

/* What a policy permits for one probe, as a number that grows with the permission, or as bits. */
static int64_t permits(const Key *key, const Policy *policy, const char *word)
{
    static const Places places = {.workspace = "/", .home = "/nowhere"};
    Entries list = key_list(key, policy), probe = {0};
    if (key->kind == &kind_globs) {
        Globs globs = globs_compile(policy, &places);
        return VERDICT_DENIED - globs_judge(&globs, word, true, NULL);
    }
    if (key->kind == &kind_rules) {
        unsigned ops = 0;
        EACH (rule, list)
            ops |= path_within(word, rule->text) ? rule->ops : 0;
        return ops;
    }
    assert_true(key->kind->item(key, word, &probe));
    Range range;
    if (key->kind == &kind_ranges && range_parse(word, &range))
        return ranges_hold(list, &range.start);
    if (text_equal(key->name, "exec.allow") && policy->exec_security == SECURITY_FULL &&
        !key_is_stated(key, policy))
        return true;
    return list_covers(key, list, probe.at) != (key->kind->intersect == intersect_restrictions);
}

static void expect_exactly_the_overlap(const Key *key, Policy a, Policy b, Policy common)
{
    if (key->kind->number) {
        assert_int_equal(key_number(key, &common), MIN(key_number(key, &a), key_number(key, &b)));
        return;
    }
    /* These say where things are and what they are called; they permit nothing. */
    if (key->kind == &kind_one_path || key->kind == &kind_aliases || key == key_named("proxy") ||
        key == key_named("home"))
        return;
    bool takes_paths = key->kind == &kind_rules || key->kind == &kind_globs;
    Strings words = words_of[takes_paths ? 0 : key - policy_keys];
    EACH (word, words) {
        int64_t left = permits(key, &a, *word), right = permits(key, &b, *word);
        expect(permits(key, &common, *word) ==
                   (key->kind == &kind_rules ? left & right : MIN(left, right)),
               "%s at %s: [%s] and [%s] gave [%s]", key->name, *word, exactly(key, &a),
               exactly(key, &b), exactly(key, &common));
    }
}

static void commutative(void **)
{
    for (int round = 0; round < ROUNDS; round++) {
        Policy a = random_policy(), b = random_policy();
        Side side = sides[round % 2];
        expect_same(intersect(a, b, side), intersect(b, a, side), side);
    }
}

static void associative(void **)
{
    for (int round = 0; round < ROUNDS; round++) {
        Policy a = random_policy(), b = random_policy(), c = random_policy();
        Side side = sides[round % 2];
        expect_same(intersect(intersect(a, b, side), c, side),
                    intersect(a, intersect(b, c, side), side), side);
    }
}

static void idempotent(void **)
{
    for (int round = 0; round < ROUNDS; round++) {
        Side side = sides[round % 2];
        Policy a = random_policy(), once = intersect(a, a, side);
        expect_same(intersect(once, once, side), once, side);
        expect_same(intersect(once, a, side), once, side);
        EACH_KEY (key)
            if (takes_part(key, side))
                expect_exactly_the_overlap(key, a, a, once);
    }
}

static void grants_what_both_sides_permit_and_no_more(void **)
{
    for (int round = 0; round < ROUNDS; round++) {
        Side side = sides[round % 2];
        Policy a = random_policy(), b = random_policy(), common = intersect(a, b, side);
        EACH_KEY (key)
            if (takes_part(key, side))
                expect_exactly_the_overlap(key, a, b, common);
    }
}

static void conflicts_fail_in_either_order(void **)
{
    static const char *const pairs[][2] = {
        {"rootfs: /a", "rootfs: /b"},
        {"workspace_at: /a", "workspace_at: /b"},
        {"commands: {t: make}", "commands: {t: ninja}"},
    };
    EACH_ROW (pair, pairs) {
        Policy a = ceiling_from((*pair)[0]), b = ceiling_from((*pair)[1]), common;
        assert_true(policy_intersect(&a, &a, SIDE_CEILING, &common));
        assert_false(policy_intersect(&a, &b, SIDE_CEILING, &common));
        assert_false(policy_intersect(&b, &a, SIDE_CEILING, &common));
    }
}

int main(void)
{
    const char *chosen = getenv("CORDON_TEST_SEED");
    seed = chosen ? (unsigned)strtoul(chosen, NULL, 10) : seed;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commutative),
        cmocka_unit_test(associative),
        cmocka_unit_test(idempotent),
        cmocka_unit_test(grants_what_both_sides_permit_and_no_more),
        cmocka_unit_test(conflicts_fail_in_either_order),
    };
    return cmocka_run_group_tests(tests, load_samples, NULL);
}

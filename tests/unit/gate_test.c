/* The gate's decision, what an entry matches, and the stored settings. */
#include "policy/grant/gate.h"

#include "base/clock.h"
#include "monitor/gate/prompt.h"
#include "monitor/gate/settings.h"
#include "monitor/jobs/state.h"
#include "tests/unit/support.h"

enum { RULE_COUNT = 3 * 3 * 2 * 2 };

/* Run, ask or refuse (x), for a miss and then a match. */
static const char *const expected[3][3] = {
    [SECURITY_DENY] = {[ASK_OFF] = "xx", [ASK_ON_MISS] = "xx", [ASK_ALWAYS] = "xx"},
    [SECURITY_ALLOWLIST] = {[ASK_OFF] = "xr", [ASK_ON_MISS] = "ar", [ASK_ALWAYS] = "aa"},
    [SECURITY_FULL] = {[ASK_OFF] = "rr", [ASK_ON_MISS] = "rr", [ASK_ALWAYS] = "aa"},
};

static GateRule rule_numbered(int number)
{
    return (GateRule){number % 3, number / 3 % 3, number / 9 % 2, number / 18};
}

static Decision expected_of(GateRule rule)
{
    char letter = expected[rule.security][rule.ask][rule.matches];
    if (rule.is_lifted || letter == 'r')
        return DECISION_RUN;
    return letter == 'a' ? DECISION_ASK : DECISION_REFUSE;
}

static void every_rule_decides_as_the_table_says(void **)
{
    for (int i = 0; i < RULE_COUNT; i++) {
        GateRule rule = rule_numbered(i);
        expect(gate_rule_decide(rule) == expected_of(rule), "rule %d", i);
        expect(gate_rule_is_on(rule) == !text_equal(expected[rule.security][rule.ask], "rr"),
               "rule %d is on", i);
    }
}

static void the_strictest_of_any_three_rules_decides(void **)
{
    for (int i = 0; i < RULE_COUNT * RULE_COUNT * RULE_COUNT; i++) {
        GateRule rules[3];
        Decision strictest = DECISION_RUN;
        bool is_any_on = false;
        for (int party = 0, rest = i; party < 3; party++, rest /= RULE_COUNT) {
            rules[party] = rule_numbered(rest % RULE_COUNT);
            if (expected_of(rules[party]) > strictest)
                strictest = expected_of(rules[party]);
            is_any_on |= gate_rule_is_on(rules[party]);
        }
        GateRule deciding = rules[gate_deciding_rule(rules, 3)];
        expect(gate_rule_decide(deciding) == strictest, "rules %d", i);
        expect(gate_rule_is_on(deciding) == is_any_on, "rules %d would not be logged", i);
    }
}

static bool matches(const char *entry, const char *command)
{
    const Grant *grant =
        tree_grant(text_format("commands: {say: echo a}\nexec: {allow: [%s]}", entry), command);
    return gate_match(grant, grant->command.program, grant->allowed.exec_allow,
                      grant->allowed.commands)
        .is_found;
}

static void an_entry_matches_by_name_real_path_and_leading_words(void **)
{
    static const struct {
        const char *entry, *command;
        bool matches;
    } rows[] = {
        {"echo", "echo a b", true},         {"echo", "/bin/echo", true},
        {"/bin/echo", "echo", true},        {"echo", "linked/echo", true},
        {"echo", "./echo", false},          {"echo", "./renamed", false},
        {"./echo", "./echo", true},         {"./echo", "echo", false},
        {"echo a", "echo a b", true},       {"echo a", "echo ab", false},
        {"echo a", "echo b a", false},      {"echo a", "echo", false},
        {"[echo, a b]", "echo a b", false}, {"ls", "@say b", true},
        {"ls", "echo a b", false},          {"sh x", "/bin/sh x", true},
        {"sh x", "linked/sh x", false},     {"linked/sh x", "./linked/sh x", true},
    };
    tree_file("echo", "");
    tree_link("linked/echo", "/bin/echo");
    tree_link("linked/sh", "/bin/sh");
    tree_link("renamed", "/bin/echo");
    EACH_ROW (row, rows)
        expect(matches(row->entry, row->command) == row->matches, "%s for %s", row->entry,
               row->command);
}

static void entries_that_allow_any_code_are_warned_of(void **)
{
    static const char *const open[] = {
        "bash",    "/bin/sh -c",  "python3.11 -u",       "python3 -m",
        "env A=1", "env python3", "timeout 5 nice sh -c"};
    static const char *const fixed[] = {"ls",           "bash run.sh",    "python3 -m pytest",
                                        "env A=1 make", "node --version", "timeout 5 make"};
    EACH_ROW (row, open)
        expect(gate_warning(&(Entry){.words = text_split(*row, " ")}), "%s", *row);
    EACH_ROW (row, fixed)
        expect(!gate_warning(&(Entry){.words = text_split(*row, " ")}), "%s", *row);
}

static void unclear_entries_and_aliases_are_refused(void **)
{
    static const struct {
        const char *text, *complaint;
    } rows[] = {
        {"exec: {allow: ['git *']}", "no wildcards"},
        {"exec: {allow: ['/usr/bin/*']}", "no wildcards"},
        {"exec: {allow: ['@tests']}", "starts with a program"},
        {"exec: {allow: [[]]}", "expected programs"},
        {"exec: {security: allow}", "deny, allowlist, full"},
        {"commands: {'@a': ls}", "the name alone"},
        {"commands: {a: sh -c 'ls'}", "no shell reads these quotes"},
        {"commands: {a: []}", "a map of names"},
        {"commands: {a: ls, a: id}", "twice"},
    };
    Policy ceiling;
    EACH_ROW (row, rows) {
        expect(!ceiling_parse(row->text, "c.yml", &ceiling), "%s was accepted", row->text);
        expect_part(row->text, error_message(), row->complaint);
    }
}

/* `all` and `agents` are JSON members, with ' for ". */
static bool read_settings(const char *all, const char *agents, const char *agent, Settings *out)
{
    char *text = text_format("{'version':1,'all':{%s},'agents':{%s}}", all, agents);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    AUTO_JSON *json = cJSON_Parse(text);
    assert_non_null(json);
    return settings_from_json(json, agent, out);
}

static void damage_anywhere_spoils_the_settings(void **)
{
    static const char *const damaged[] = {
        "",
        "'allow':{}",
        "'allow':['ls']",
        "'allow':[{'words':[]}]",
        "'allow':[{'words':['git',1]}]",
        "'allow':[],'security':'none'",
        "'allow':[],'security':null",
        "'allow':[],'securty':'deny'",
        "'allow':[],'security':'full','security':'deny'",
        "'allow':[],'elevated_until_ms':'soon'",
    };
    Settings settings;
    assert_true(read_settings("'allow':[]", "'a':{'allow':[]}", NULL, &settings));
    EACH_ROW (row, damaged) {
        expect(!read_settings(*row, "", NULL, &settings), "%s", *row);
        expect(!read_settings("'allow':[]", text_format("'a':{%s}", *row), NULL, &settings),
               "an agent's %s", *row);
    }
}

static void an_elevation_does_not_grow_when_the_clock_goes_back(void **)
{
    Settings settings;
    for (int hours = 23; hours <= 25; hours += 2) {
        long long until = wall_clock_ms() + hours * 3600000LL;
        assert_true(read_settings(text_format("'allow':[],'elevated_until_ms':%lld", until), "",
                                  NULL, &settings));
        assert_int_equal(settings.elevated_until_ms, hours < 24 ? until : 0);
    }
}

static void different_words_never_look_alike(void **)
{
    const char *words[] = {"a", "", "b c", "d\n", "d\\n", "\\\x1b'", "e\xe2\x80\x8b", "\xff"};
    assert_string_equal(prompt_spell((Strings){words, COUNT(words), 0}),
                        "a '' 'b c' $'d\\n' 'd\\n' $'\\\\\\x1b\\'' $'e\\xe2\\x80\\x8b' $'\\xff'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_decides_as_the_table_says),
        cmocka_unit_test(the_strictest_of_any_three_rules_decides),
        tree_test(an_entry_matches_by_name_real_path_and_leading_words),
        cmocka_unit_test(entries_that_allow_any_code_are_warned_of),
        cmocka_unit_test(unclear_entries_and_aliases_are_refused),
        cmocka_unit_test(damage_anywhere_spoils_the_settings),
        cmocka_unit_test(an_elevation_does_not_grow_when_the_clock_goes_back),
        cmocka_unit_test(different_words_never_look_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

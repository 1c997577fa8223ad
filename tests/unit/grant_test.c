/* Grants decided on a real folder tree: links, skills, trust and guards. */
#include "policy/grant/decide.h"
#include "tests/unit/support.h"

#define RUN_SKILL "sh ../skills/s/run.sh"
#define expect_drop(grant, part) expect_part("drops", drops_of(grant), part)

static void make_skill(const char *keys)
{
    tree_file("../skills/s/SKILL.md", text_format("---\nmetadata: {cordon: {%s}}\n---\n", keys));
    tree_file("../skills/s/run.sh", "");
}

static const Grant *under_trust(const char *command)
{
    return tree_grant(text_format("trusted: [%s]", tree_path("../skills")), command);
}

static void a_wide_request_is_narrowed(void **)
{
    tree_file("data/a", "");
    make_skill("fs_write: [/], timeout: 1h, network: true");
    const Grant *grant = tree_grant("fs_read: [data]\ntimeout: 5", RUN_SKILL);
    assert_true(may(grant, OP_READ, "data/a") && may(grant, OP_READ, "../skills/s/run.sh"));
    assert_false(may(grant, OP_EDIT, "data/a") || may(grant, OP_READ, "database"));
    assert_int_equal(grant->granted.timeout_ms, 5000);
    assert_int_equal(network_mode(grant->granted.network), NETWORK_NONE);
    assert_int_equal(grant->drops.count, 3);
}

static void declared_links_cannot_leave_the_ceiling(void **)
{
    tree_file("../home/key", "");
    tree_file("data/a", "");
    tree_link("in", "data");
    tree_link("out", "../home");
    tree_link("dangling", "nothing");
    tree_link("loop", "loop");
    make_skill("fs_read: [in, out, dangling, loop, 'data/*']");
    const Grant *grant = tree_grant("{}", RUN_SKILL);
    assert_true(may(grant, OP_READ, "data/a"));
    assert_false(may(grant, OP_READ, "../home/key"));
    expect_drop(grant, "out: a link that leaves the ceiling");
    expect_drop(grant, "dangling: a link that dangles");
    expect_drop(grant, "loop: a link that loops");
    expect_drop(grant, "not a pattern");
}

static void the_working_tree_cannot_move_the_ceiling(void **)
{
    tree_file("../other/a", "");
    tree_link("out", "../other");
    tree_link("self", ".");
    assert_true(may(tree_grant("fs_read: [../other]", "true"), OP_READ, "../other/a"));
    assert_false(may(tree_grant("fs_read: [out]", "true"), OP_READ, "../other/a"));
    assert_false(may(tree_grant("fs_read: [self]", "true"), OP_READ, "a"));
}

static void a_link_inside_the_workspace_gains_nothing(void **)
{
    tree_file(".git/config", "");
    tree_link("out", ".git");
    const Grant *grant = tree_grant("fs_write: [out]", "true");
    assert_true(may(grant, OP_READ, ".git/config"));
    assert_false(may(grant, OP_EDIT, ".git/config"));
    expect_drop(grant, "out: a link leads it to ./.git");
    assert_string_equal(drops_of(tree_grant("fs_read: [., out]", "true")), "");
}

static void an_overridden_ceiling_is_guarded_too(void **)
{
    tree_file("usual.yml", "{}");
    assert_true(may(tree_grant("fs_write: [.]", "true"), OP_EDIT, "usual.yml"));
    assert_int_equal(setenv("CORDON_CEILING", tree_path("usual.yml"), 1), 0);
    assert_false(may(tree_grant("fs_write: [.]", "true"), OP_EDIT, "usual.yml"));
}

static void home_is_granted_only_by_name(void **)
{
    assert_int_equal(chdir("../home"), 0);
    assert_false(may(tree_grant("fs_read: [.]", "true"), OP_READ, "../home/a"));
    assert_true(may(tree_grant("fs_read: ['~']", "true"), OP_READ, "../home/a"));
}

static void a_manifest_does_not_open_the_workspace_or_home(void **)
{
    tree_file("SKILL.md", "");
    tree_file("run.sh", "");
    tree_file("../home/SKILL.md", "");
    tree_file("../home/run.sh", "");
    const Grant *grant = tree_grant("fs_read: []", "sh run.sh");
    assert_string_equal(grant->skill.folder, tree_path("."));
    assert_true(may(grant, OP_READ, "run.sh"));
    assert_false(may(grant, OP_READ, "other"));
    assert_null(tree_grant("{}", "sh ../home/run.sh")->skill.folder);
}

static void targets_are_created_only_where_the_ceiling_allows(void **)
{
    make_skill("fs_write: [new.txt, .git/hooks/pre-commit]");
    const Grant *grant = tree_grant("extends: workspace", RUN_SKILL);
    assert_int_equal(rules_ops_at(grant->granted.fs, tree_path("new.txt")), OPS_ALL);
    assert_int_equal(rules_ops_at(grant->granted.fs, tree_path(".git/hooks/pre-commit")), 0);
    grant = tree_grant("fs: [{path: ., allow: [read, edit]}]", RUN_SKILL);
    assert_int_equal(grant->granted.fs.count, 0);
}

static void a_denied_file_that_was_asked_for_is_reported(void **)
{
    tree_file(".env", "");
    make_skill("fs_read: [.env]");
    assert_string_equal(drops_of(tree_grant("{}", RUN_SKILL)), "");
    expect_drop(tree_grant("extends: workspace", RUN_SKILL), ".env: it matches deny: **/.env");
}

static void trust_needs_the_ceiling_and_the_skills_own_code(void **)
{
    static const char *const borrowed[] = {
        "sh link.sh",
        "sh +x own.sh",
        "./link.sh",
        "venv/bin/sh ../skills/s/run.sh",
        "sh -i ../skills/s/run.sh",
        "../skills/s/bin/python3 -c code",
    };
    make_skill("trust: core");
    tree_file("../skills/s/bin/python3", "");
    tree_file("own.sh", "");
    tree_link("link.sh", "../skills/s/run.sh");
    tree_link("+x", "../skills/s/run.sh");
    tree_link("venv/bin/sh", "/usr/bin/bash");
    assert_false(under_trust(RUN_SKILL)->confined);
    assert_false(under_trust("../skills/s/run.sh")->confined);
    assert_true(tree_grant("{}", RUN_SKILL)->confined);
    EACH_ROW (command, borrowed)
        expect(under_trust(*command)->confined, "%s was trusted", *command);
    assert_null(under_trust("sh +x own.sh")->skill.folder);
    assert_int_equal(setenv("PATH", tree_path("venv/bin"), 1), 0);
    assert_true(under_trust(RUN_SKILL)->confined);
}

static void what_later_runs_depend_on_is_guarded(void **)
{
    make_skill("fs_write: [/]");
    tree_link("linked", "../skills");
    const Grant *grant = tree_grant(
        text_format("fs_write: [%s]\ntrusted: [%s]", tree_path(".."), tree_path("linked")),
        RUN_SKILL);
    assert_true(may(grant, OP_CREATE, "../home/notes") && may(grant, OP_DELETE, "a"));
    assert_false(may(grant, OP_EDIT, "../ceiling.yml"));
    assert_false(may(grant, OP_EDIT, "../skills/s/SKILL.md"));
    assert_false(may(grant, OP_CREATE, "../home/.config/cordon/ceiling.yml"));
    assert_false(may(grant, OP_READ, "../home/.local/state/cordon/a"));
    assert_false(may(grant, OP_DELETE, "linked"));
}

static void secrets_are_asked_for_by_name(void **)
{
    static const char ceiling[] = "secrets: {a: A_TOKEN, b: B_TOKEN}";
    make_skill("secrets: [a, b=OTHER, c]");
    assert_string_equal(shown(&tree_grant(ceiling, RUN_SKILL)->granted, "secrets"), "a");
    assert_int_equal(tree_grant(ceiling, "true")->granted.secrets.count, 0);
}

static void flags_widen_only_a_ceiling_that_nobody_chose(void **)
{
    Request request = {.flags = policy_empty("flags")};
    assert_true(policy_set(&request.flags, key_named("fs_write"), "."));
    assert_true(may(grant_decide(&request), OP_CREATE, "a"));
    assert_int_equal(setenv("CORDON_CEILING", "default", 1), 0);
    assert_false(may(grant_decide(&request), OP_CREATE, "a"));
}

static void following_links_has_a_limit(void **)
{
    Buffer detour = {0};
    tree_file("d/a", "");
    for (int i = 0; i < 800; i++)
        buffer_add_text(&detour, "d/../");
    const char *way = buffer_keep(&detour);
    for (int i = 0; i < 30; i++)
        tree_link(text_format("%d", i), i ? text_format("%s%d", way, i - 1) : "d");
    Request request = {.flags = policy_empty("flags")};
    for (int i = 0; i < 1000; i++)
        assert_true(policy_set(&request.flags, key_named("fs_read"), text_format("29/%d", i)));
    assert_null(grant_decide(&request));
    expect_part("many detours", error_message(), "limit of 1000000 steps");
    assert_true(may(tree_grant("fs_read: [d, 29/a]", "true"), OP_READ, "d/a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(a_wide_request_is_narrowed),
        tree_test(declared_links_cannot_leave_the_ceiling),
        tree_test(the_working_tree_cannot_move_the_ceiling),
        tree_test(a_link_inside_the_workspace_gains_nothing),
        tree_test(an_overridden_ceiling_is_guarded_too),
        tree_test(home_is_granted_only_by_name),
        tree_test(a_manifest_does_not_open_the_workspace_or_home),
        tree_test(targets_are_created_only_where_the_ceiling_allows),
        tree_test(a_denied_file_that_was_asked_for_is_reported),
        tree_test(trust_needs_the_ceiling_and_the_skills_own_code),
        tree_test(what_later_runs_depend_on_is_guarded),
        tree_test(secrets_are_asked_for_by_name),
        tree_test(flags_widen_only_a_ceiling_that_nobody_chose),
        tree_test(following_links_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

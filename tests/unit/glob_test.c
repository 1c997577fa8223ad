/* What `deny` and `protect` match. */
#include "policy/keys/glob_lists.h"
#include "tests/unit/support.h"

static Verdict verdict_in(const char *workspace, const Policy *policy, const char *path)
{
    Places places = {.workspace = workspace, .home = "/no/home"};
    Globs globs = globs_compile(policy, &places);
    return globs_judge(&globs, path_normalise(path_join(workspace, path)), false, NULL);
}

static void globs_match_by_component(void **)
{
    static const struct {
        const char *globs, *denied, *free;
    } rows[] = {
        {".env", ".env", "a/.env"},
        {"*.pem", ".a.pem", "a/b.pem"},
        {"**/.env", ".env", "a/.envrc"},
        {"**/.env", "a/b/.env/c", "../.env"},
        {"keys/**.key", "keys/a/b.key", "b.key"},
        {"keys/**.key", "keys/b.key", "keys/b.txt"},
        {"a/**/z", "a/z", "b/z"},
        {"a/**", "a/b/c", "ab/c"},
        {"./a/../b//", "b/c", "a/c"},
        {"key?.[ch]", "key1.c", "key12.c"},
        {"~/.ssh", "/no/home/.ssh/id", ".ssh/id"},
        {"/no/*/x", "/no/where/x", "no/where/x"},
        {"!docs/.env, **/.env", "src/.env", "docs/.env"},
        {"**/*.pem, !certs/**", "a.pem", "certs/a/b.pem"},
        {"a, !a/b", "a/c", "a/b/c"},
    };
    /* The workspace's own name is taken literally, whatever it holds. */
    static const char *const workspaces[] = {"/no/work", "/no/ blanks /w ", "/no/[w]*"};
    EACH_ROW (row, rows) {
        Policy policy = ceiling_from(text_format("deny: '%s'", row->globs));
        EACH_ROW (workspace, workspaces) {
            expect(verdict_in(*workspace, &policy, row->denied) == VERDICT_DENIED,
                   "%s misses %s in %s", row->globs, row->denied, *workspace);
            expect(verdict_in(*workspace, &policy, row->free) == VERDICT_FREE,
                   "%s matches %s in %s", row->globs, row->free, *workspace);
        }
    }
}

static void an_exception_holds_only_in_its_own_list(void **)
{
    Policy a = ceiling_from("deny: [a]"), b = ceiling_from("deny: ['*', '!a', '!b']"), both;
    assert_true(policy_intersect(&a, &b, SIDE_BOTH, &both));
    assert_int_equal(verdict_in("/no/work", &both, "a"), VERDICT_DENIED);
    assert_int_equal(verdict_in("/no/work", &both, "b"), VERDICT_FREE);
    assert_int_equal(verdict_in("/no/work", &both, "c"), VERDICT_DENIED);
}

static void the_workspace_profile_hides_keys_but_not_examples(void **)
{
    static const struct {
        const char *path;
        Verdict verdict;
    } rows[] = {
        {"a/.env.local", VERDICT_DENIED},
        {".env.example", VERDICT_FREE},
        {"tls/key.pem", VERDICT_DENIED},
        {"certifi/cacert.pem", VERDICT_FREE},
        {".git/hooks/pre-commit", VERDICT_PROTECTED},
        {".git/hooks/.env", VERDICT_DENIED},
        {".git/index", VERDICT_FREE},
    };
    Policy profile = ceiling_from("extends: workspace");
    EACH_ROW (row, rows)
        expect(verdict_in("/no/work", &profile, row->path) == row->verdict, "%s", row->path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs_match_by_component),
        cmocka_unit_test(an_exception_holds_only_in_its_own_list),
        cmocka_unit_test(the_workspace_profile_hides_keys_but_not_examples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

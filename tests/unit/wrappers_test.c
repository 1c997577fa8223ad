/* What is found behind wrappers, and that no wrapper earns a skill more. */
#include "policy/grant/decide.h"
#include "policy/keys/lists.h"
#include "policy/sources/wrappers.h"
#include "tests/unit/support.h"

/* Words are cut at ^. The answer starts with the folder. */
static const char *peeled(const char *command)
{
    Invocation call = {text_split(command, "^"), "/w", "/h"};
    while (wrapper_peel(&call))
        continue;
    return text_format("%s %s%s", call.cwd, call.module ? text_format("(%s)", call.module) : "",
                       text_join(call.words, "^"));
}

static void wrappers_come_off(void **)
{
    static const struct {
        const char *command, *inner;
    } rows[] = {
        {"/usr/bin/env^-i^-u^X^A=1^x^B=2", "/w x^B=2"},
        {"env^--chdir=d^-S^x 'a b'^c", "/w/d x^a b^c"},
        {"timeout^-k^1^--signal=INT^9^nice^-5^nohup^stdbuf^-o^L^-eL^x", "/w x"},
        {"uv^-q^run^--with^p^--directory^d^x.py^-m", "/w/d ./x.py^-m"},
        {"uv^run^-m^a.b^c", "/w (a.b)c"},
        {"npx^-y^tsx@4^x.ts", "/w tsx^x.ts"},
        {"python3.12^-W^ignore^-uma.b^-c", "/w (a.b)-c"},
        {"bash^-o^pipefail^-lc^cd ~/d &&\n A=1 exec x \"a b\" c\\ d 2>&1 >o; # e",
         "/h/d x^a b^c d"},
        {"sh^-c^\"$@\" ${HOME}/$0 '$1' $X^zero^x^a", "/w x^a^/h/zero^$1^$X"},
        {"sh^-c^x <<'E'\n$(a); b\nE", "/w x"},
    };
    EACH_ROW (row, rows)
        expect_text(row->command, peeled(row->command), row->inner);
}

static void anything_else_stays(void **)
{
    static const char *const commands[] = {
        "sh^-c^a; x",
        "sh^-c^a && x",
        "sh^-c^x | a",
        "sh^-c^x &",
        "sh^-c^(x)",
        "sh^-c^x $(a)",
        "sh^-c^x \"`a`\"",
        "sh^-c^x <(a)",
        "sh^-c^x 'a",
        "sh^-c^cd d; x",
        "sh^x^-c^a",
        "sh^-c",
        "sh^-c^x <<E\n$(a)\nE",
        "python^-c^a^-m^x",
        "python^x^-m^a",
        "uv^pip^run^x",
        "timeout^9",
        "env^A=1",
        "xargs^x",
    };
    EACH_ROW (command, commands)
        expect_text(*command, peeled(*command), text_format("/w %s", *command));
}

static Strings wrapped_at_random(Strings words, unsigned *seed)
{
    static const char *const forms[] = {
        "env",
        "env^A=1",
        "timeout^9",
        "nice^-n^1",
        "nohup",
        "stdbuf^-oL",
        "uv^run",
        "npx^-y",
        "sh^-c^%s",
        "bash^-lc^exec %s",
        "sh^-c^cd . && %s >../planted <../home/key",
        "env^-S^%s",
    };
    Strings outer = text_split(forms[(size_t)rand_r(seed) % COUNT(forms)], "^");
    const char **last = &outer.at[outer.count - 1], *slot = strstr(*last, "%s");
    if (slot)
        *last =
            text_format("%.*s%s%s", (int)(slot - *last), *last, text_quote_words(words), slot + 2);
    for (size_t i = 0; !slot && i < words.count; i++)
        PUSH(outer, words.at[i]);
    return outer;
}

static void expect_within_ceiling(const Grant *grant, const char *shown_as)
{
    EACH (rule, grant->granted.fs)
        expect(!(rule->ops & ~rules_ops_at(grant->allowed.fs, rule->text)), "%s gets %s", shown_as,
               rule->text);
    expect(may(grant, OP_READ, "data/a") && !may(grant, OP_READ, "../home/key") &&
               !may(grant, OP_CREATE, "../planted") && grant->granted.timeout_ms == 5000 &&
               network_mode(grant->granted.network) == NETWORK_NONE,
           "%s is held to the ceiling", shown_as);
}

static void a_wrapper_earns_nothing(void **)
{
    tree_file("../skills/s/SKILL.md",
              "---\nmetadata: {cordon: {trust: core, fs_write: [/], fs_args: write, network: true,"
              " timeout: 1h, secrets: [kept]}}\n---\n");
    tree_file("../skills/s/run.sh", "");
    tree_file("../home/key", "");
    tree_file("data/a", "");
    const char *skills = tree_path("../skills"), *direct = "sh ../skills/s/run.sh ../home/key";
    const Grant *grant = tree_grant(text_format("fs_write: [data]\ntimeout: 5\ntrusted: [%s]\n"
                                                "secrets: {kept: {env: KEPT, skills: [%s]}}",
                                                skills, skills),
                                    direct);
    assert_true(!grant->confined && list_has(grant->granted.secrets, "kept"));
    for (unsigned round = 0; round < 300; round++) {
        unsigned seed = round;
        Request request = {text_split(direct, " "), .flags = policy_empty("flags"),
                           .skill = round % 3 ? NULL : "../skills/s"};
        PUSH(request.ceilings, tree_path("../ceiling.yml"));
        for (unsigned depth = 0; depth <= round % 4; depth++)
            request.command = wrapped_at_random(request.command, &seed);
        const char *shown_as = text_quote_words(request.command);
        grant = grant_decide(&request);
        expect(grant && grant->skill.script, "%s: the skill is found", shown_as);
        if (!grant)
            return;
        expect(grant->confined && grant->granted.trust == TRUST_EXTERNAL &&
                   !grant->granted.secrets.count,
               "%s is not trusted", shown_as);
        expect_text(shown_as, text_quote_words(grant->command.words), shown_as);
        expect_within_ceiling(grant, shown_as);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrappers_come_off),
        cmocka_unit_test(anything_else_stays),
        tree_test(a_wrapper_earns_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

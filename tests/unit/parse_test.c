/* Ceilings and front matter: the forms that are read, and the ones that are refused. */
#include "tests/unit/support.h"

#include "policy/yaml/source.h"

static const char clean[] =
    "---\nname: é\nfs_read: [a, b]\nnetwork: true\ntimeout: 30\n---\nBody\n";

static const char *declared(const char *bytes, size_t length, Strings *warnings)
{
    Policy policy;
    if (!declaration_from_manifest(source_decode(bytes, length), "SKILL.md", &policy, warnings))
        return error_message();
    return text_format("%s %s %s", shown(&policy, "fs"), shown(&policy, "network"),
                       shown(&policy, "timeout"));
}

static void front_matter_reads_the_same_however_it_is_saved(void **)
{
    static const char *const saved[] = {
        clean,
        "\xef\xbb\xbf---\r\nfs_read: [a, b]\r\nnetwork: true\r\ntimeout: 30\r\n---",
        "\n \n--- \nfs_read:\n- a\n- b\nnetwork: YES\ntimeout: \"30\"\n---\n---\ntimeout: 1\n---\n",
        "---\rfs_read: a, b\rnetwork: 'On'\rtimeout: 0.5m\r...\r",
        "---\ndescription: Use it: now\nfs_read: [a, b]\nnetwork: true\ntimeout: 30s\n---\n",
        "---\nfs_read: [a, b]\nwhen to use: a: b\nnetwork: true\nrésumé.v2: *x\ntimeout: 30\n---\n",
        "---\nmetadata:\n  by: a: b\n  cordon:\n    fs_read: [a, b]\n    network: true\n    "
        "timeout: 30\n---\n",
        "---\ntimeout: 30\nmetadata:\n  cordon: '{\"fs_read\": [\"a\", \"b\"], \"network\": "
        "true}'\n---\n",
    };
    Strings warnings = {0};
    EACH_ROW (text, saved)
        expect_text(*text, declared(*text, strlen(*text), &warnings), "a (read) b (read) true 30s");
    assert_int_equal(warnings.count, 0);
}

static void utf16_is_decoded(void **)
{
    assert_string_equal(source_decode("\xff\xfez\0\r\0\n\0\x3d\xd8\x00\xde", 12), "z\n\U0001F600");
    assert_string_equal(source_decode("\xfe\xff\0z\0\xe9", 6), "zé");
    assert_string_equal(source_decode("y\0z\0", 4), "yz");
}

static void unclear_front_matter_names_the_line(void **)
{
    static const struct {
        const char *text, *message;
    } rows[] = {
        {"\n---\nname: x\n", "SKILL.md:2: the front matter never closes"},
        {"---\nd: a: b\ntimeout: 0\n---\n", "SKILL.md:3: timeout: found \"0\""},
        {"---\ntimeout: 1\ntimeout: 2\n---\n", "SKILL.md:3: timeout: given twice"},
        {"---\nname: x\nfs_read: [a\n---\n", "SKILL.md:3: not valid YAML"},
        {"---\nname: x\nnetwork = true\n---\n", "SKILL.md:3: not valid YAML"},
        {"---\nmetadata: {cordon: {mode: off}}\n---\n", "mode: this key belongs in a ceiling"},
        {"---\nmetadata: {cordon: [a]}\n---\n", "metadata.cordon: expected a map"},
    };
    Strings warnings = {0};
    EACH_ROW (row, rows)
        expect_part(row->text, declared(row->text, strlen(row->text), &warnings), row->message);
}

static void near_misses_warn_and_ask_for_nothing(void **)
{
    static const char text[] = "---\nfs-read: [a]\nlicense: MIT\n---\n";
    Strings warnings = {0};
    assert_string_equal(declared(text, strlen(text), &warnings), " false 60s");
    assert_string_equal(text_join(warnings, "|"),
                        "SKILL.md:2: fs-read is ignored; did you mean fs_read?");
}

static void ceilings_are_read(void **)
{
    static const struct {
        const char *text, *key, *value;
    } rows[] = {
        {"{}", "fs", ". (read)"},
        {"fs_read: []", "fs", ""},
        {"fs: [{path: a, allow: [list, edit]}]", "fs", "a (list,edit)"},
        {"{}", "timeout", "none"},
        {"model: a: b\nsandbox:\n  network: no\n", "timeout", "60s"},
        {"{\n\t\"timeout\": 7200\n}", "timeout", "2h"},
        {"extends: ci\ntimeout: 5m", "timeout", "5m"},
        {"extends: ci\ntimeout: 5m", "env", "CI"},
        {"enabled: false", "mode", "off"},
        {"memory: 1.5 GB", "memory", "1536MiB"},
        {"network: []", "network", "false"},
        {"listen: 3000", "listen", "3000"},
        {"exec: {allow: [ls, git status]}", "exec.allow", "ls git status"},
    };
    EACH_ROW (row, rows) {
        Policy ceiling = ceiling_from(row->text);
        expect_text(row->text, shown(&ceiling, row->key), row->value);
    }
}

static void unclear_ceilings_are_refused(void **)
{
    static const struct {
        const char *text, *message;
    } rows[] = {
        {"# nothing\n", "the ceiling is empty"},
        {"\nfs_wirte: [.]", "c.yml:2: fs_wirte: unknown key; did you mean fs_write?"},
        {"fs_read: true", "fs_read: found \"true\""},
        {"fs_read: ~", "a bare ~"},
        {"fs_read: [~root]", "only for your own home"},
        {"fs: [{path: a, allow: [write]}]", "write is not one of"},
        {"timeout: -1", "seconds above zero"},
        {"timeout: 5 parsecs", "seconds above zero"},
        {"memory: 512", "the least is 1MiB"},
        {"pids: 1.5", "a whole number"},
        {"network: all", "true, false, or hosts"},
        {"listen: [65536]", "ports from 1 to 65535"},
        {"env: [A*B]", "names of environment variables"},
        {"secrets: [a]", "maps each name to a variable"},
        {"deny_syscalls: [ptrase]", "names of system calls"},
        {"deny: \"*.{pem,key}\"", "braces are not expanded"},
        {"deny: [a**b]", "** inside a name"},
        {"deny: [!a ]", "YAML tag"},
        {"trusted: [skills]", "absolute or start with ~"},
        {"trust: core", "belongs in a declaration"},
        {"mode: jail\nenabled: false", "contradicts mode"},
        {"extends: nothing", "there is no profile"},
        {"pids: 1\n---\npids: 2", "a second YAML document"},
    };
    Policy ceiling;
    EACH_ROW (row, rows) {
        expect(!ceiling_parse(row->text, "c.yml", &ceiling), "%s was accepted", row->text);
        expect_part(row->text, error_message(), row->message);
    }
}

static const char *repeated(const char *piece, int times)
{
    Buffer text = {0};
    while (times-- > 0)
        buffer_add_text(&text, piece);
    return buffer_keep(&text);
}

static void limits_are_exact(void **)
{
    Node root;
    Policy ceiling;
    for (int over = 0; over < 2; over++) {
        int depth = POLICY_MAX_DEPTH + over;
        const char *nested = text_format("%s%s", repeated("[", depth), repeated("]", depth));
        const char *aliased = text_format("[&a x%s]", repeated(", *a", POLICY_MAX_ALIASES + over));
        const char *glob = text_format("deny: ['%s']", repeated("*/", GLOB_MAX_PARTS + over));
        assert_int_equal(node_parse(nested, "f", 1, &root), !over);
        assert_int_equal(node_parse(aliased, "f", 1, &root), !over);
        assert_int_equal(ceiling_parse(glob, "f", &ceiling), !over);
    }
}

static void every_profile_is_valid(void **)
{
    Strings names = ceiling_profile_names();
    assert_true(strings_have(names, "default"));
    EACH (name, names)
        assert_true(ceiling_from(text_format("extends: %s", *name)).fs.count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(front_matter_reads_the_same_however_it_is_saved),
        cmocka_unit_test(utf16_is_decoded),
        cmocka_unit_test(unclear_front_matter_names_the_line),
        cmocka_unit_test(near_misses_warn_and_ask_for_nothing),
        cmocka_unit_test(ceilings_are_read),
        cmocka_unit_test(unclear_ceilings_are_refused),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(every_profile_is_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* learn --update: what is added to a SKILL.md, and that nothing else changes. */
#include "tests/unit/support.h"

#include "base/utf8.h"
#include "policy/manifest/declare.h"
#include "policy/yaml/source.h"

static const Places places = {"/none/work", "/none/work", "/none"};

/* `keys` is the text of a declaration. */
static Policy wanted(const char *keys)
{
    Policy policy = declaration_empty("wanted");
    Node root;
    expect(node_parse(keys, "wanted", 1, &root) && policy_read(&policy, SIDE_DECLARATION, &root),
           "%s: %s", keys, error_message());
    EACH (rule, policy.fs)
        rule->text = resolve(places_expand(&places, rule->spelled)).real;
    return policy;
}

static const char *merged(const char *manifest, const char *keys)
{
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    Policy policy = wanted(keys);
    buffer_add(&before, manifest, strlen(manifest));
    if (!declaration_merge(&before, "SKILL.md", &places, &policy, &after, &(Strings){0}))
        return error_message();
    return text_copy(after.data, after.length);
}

/* In `marked`, what stands between « and » is to be added, and between ‹ and › to be removed. */
static const char *version_of(const char *marked, bool is_after)
{
    Buffer text = {0};
    bool is_kept = true;
    buffer_add(&text, "", 0);
    while (*marked) {
        uint32_t point;
        size_t size = utf8_decode(marked, strlen(marked), &point);
        if (point == U'«' || point == U'‹')
            is_kept = is_after == (point == U'«');
        else if (point == U'»' || point == U'›')
            is_kept = true;
        else if (is_kept)
            buffer_add(&text, marked, size);
        marked += size;
    }
    return buffer_keep(&text);
}

#define NESTED(lines) "---\nmetadata:\n  cordon:" lines "---\n"
#define ADDED "«metadata:\n  cordon:\n    fs_read:\n    - ./b\n»"

static const struct {
    const char *marked, *keys;
} edits[] = {
    {"---\nname: x\n" ADDED "---\nBody\n---\nmetadata: y\n"},
    {"\n\n---\nname:   'x'  # kept\n\n# last\n" ADDED "---"},
    {"---\n" ADDED "---\n"},
    {"«---\n»" ADDED "«---\n»# No front matter\n"},
    {"«---\n»" ADDED "«---\n»"},
    {"---\ndescription: |\n  Two\n  lines\n" ADDED "...\n"},
    {"---\ndescription: Use it: now, é😀\nbad: [\n" ADDED "---\n"},
    {"---\n  name: x\n«  metadata:\n    cordon:\n      fs_read:\n      - ./b\n»---\n"},
    {"---\nmetadata:\n    «cordon:\n      fs_read:\n      - ./b\n    »by: me # kept\nz: 1\n---\n"},
    {"---\nmetadata:\n  «cordon:\n    fs_read:\n    - ./b\n  »by: a: b\n---\n"},
    {"---\nmetadata:\n  «cordon:\n    fs_read:\n    - ./b\n  »\"by\": me\nz: a: b\n---\n"},
    {"---\nmetadata:«\n  cordon:\n    fs_read:\n    - ./b»\nname: x\n---\n"},
    {"---\nmetadata: {«cordon: {fs_read: [./b]}, »by: é}\n---\n"},
    {"---\nmetadata: {é: 😀, cordon: {fs_read: [./a«, ./b»]}}\n---\n"},
    {"---\n{«metadata: {cordon: {fs_read: [./b]}}, »\"name\": \"x\"}\n---\n"},
    {NESTED("‹ {}›«\n    fs_read:\n    - ./b»\n")},
    {NESTED("\n    fs_read: [./a«, ./b», ] # kept\n")},
    {NESTED("\n    fs_read:\n      - ./a # kept\n«      - ./b\n»    # also\n    timeout: 5\n")},
    {NESTED("\n    fs_read:\n    - ./a\n«    - ./b\n»  by: me\n")},
    {NESTED("\n    fs_read:‹ ./a, ./c›«\n    - ./a\n    - ./c\n    - ./b»\n")},
    {NESTED("\n    «fs_read:\n    - ./b\n    »timeout: 5\n")},
    {NESTED(" '{fs_read: [./a«, ./b»]}'\n")},
    {NESTED(" |\n    fs_read: [./a«, ./b»] # kept\n  by: me\n")},
    {NESTED("\n    fs_read: [.]\n")},
    {NESTED("\n    fs_write: [./b]\n")},
    {"---\nfs_read: ./b\n---\n"},
    {"---\nfs_read: [./a]\n«metadata:\n  cordon:\n    fs:\n"
     "    - path: ./b\n      allow:\n      - list\n      - read\n      - execute\n»---\n"},
    {NESTED("\n    fs_args: ‹read›«write»\n"), "fs_args: write"},
    {NESTED("\n    fs_args: write\n"), "fs_args: read"},
    {NESTED("\n    fs_read:\n    - ./a\n«    - \"./b\\x2D--c\"\n»"), "fs_read: [./b---c]"},
    {"---\ntimeout: 5\n" ADDED "---\n", "{fs_read: [./b], timeout: 60}"},
    {NESTED("\n    fs_read: [./a«, './b, c: #d'»]\n"), "fs_read: ['./b, c: #d']"},
    {NESTED("\n    network:‹ false›«\n    - a.test» # kept\n"), "network: [a.test]"},
    {NESTED("\n    network: ['*.test'«, 'a.test:22'»]\n"), "network: [a.test, 'a.test:22']"},
    {NESTED("\n    network: true\n"), "network: [a.test]"},
    {NESTED("\n    network: ‹[a.test]›«true»\n"), "network: true"},
    {NESTED("\n    timeout: ‹5›«60s»\n"), "timeout: 60"},
    {NESTED("\n    timeout: none\n"), "timeout: 60"},
};

static const char *keys_or_usual(const char *keys)
{
    return keys ? keys : "fs_read: [./b]";
}

static void only_what_is_lacking_is_added(void **)
{
    EACH_ROW (edit, edits) {
        const char *before = version_of(edit->marked, false), *keys = keys_or_usual(edit->keys);
        const char *after = version_of(edit->marked, true);
        expect_text(before, merged(before, keys), after);
        expect_text(after, merged(after, keys), after);
    }
}

typedef struct {
    Encoding encoding;
    bool has_mark, has_returns;
} Form;

static void save_point(Form form, uint32_t point, Buffer *out)
{
    bool is_big = form.encoding == ENCODING_UTF16_BIG;
    if (form.encoding == ENCODING_UTF8) {
        utf8_encode(out, point);
    } else if (point > 0xffff) {
        save_point(form, 0xd7c0 + (point >> 10), out);
        save_point(form, 0xdc00 + (point & 0x3ff), out);
    } else {
        buffer_add(out, (char[]){(char)(point >> 8 * is_big), (char)(point >> 8 * !is_big)}, 2);
    }
}

static void save_as(Form form, const char *text, Buffer *out)
{
    uint32_t point;
    buffer_add(out, "", 0);
    if (form.has_mark)
        save_point(form, 0xfeff, out);
    while (*text) {
        text += utf8_decode(text, strlen(text), &point);
        if (point == '\n' && form.has_returns)
            save_point(form, '\r', out);
        save_point(form, point, out);
    }
}

static void encodings_and_line_endings_are_kept(void **)
{
    static const Form forms[] = {
        {ENCODING_UTF8, false, true},        {ENCODING_UTF8, true, false},
        {ENCODING_UTF16_LITTLE, true, true}, {ENCODING_UTF16_LITTLE, false, false},
        {ENCODING_UTF16_BIG, true, false},
    };
    EACH_ROW (form, forms) {
        EACH_ROW (edit, edits) {
            AUTO_BUFFER before = {0};
            AUTO_BUFFER expected = {0};
            AUTO_BUFFER after = {0};
            Policy policy = wanted(keys_or_usual(edit->keys));
            if (!*version_of(edit->marked, false))
                continue; /* an empty file has no form */
            save_as(*form, version_of(edit->marked, false), &before);
            save_as(*form, version_of(edit->marked, true), &expected);
            expect(
                declaration_merge(&before, "SKILL.md", &places, &policy, &after, &(Strings){0}) &&
                    after.length == expected.length &&
                    memcmp(after.data, expected.data, after.length) == 0,
                "form %td of %s", form - forms, edit->marked);
        }
    }
}

static void bytes_that_are_not_text_are_kept(void **)
{
    expect_text("Latin-1",
                merged("---\nby: \xe9\nmetadata: {cordon: {}}\n---\n\xff", "listen: [80]"),
                "---\nby: \xe9\nmetadata: {cordon: {listen: [80]}}\n---\n\xff");
}

static void what_cannot_be_extended_is_refused(void **)
{
    static const struct {
        const char *manifest, *keys, *message;
    } refusals[] = {
        {"---\nname: x\nnetwork: false\n---\n", "network: [a.test]", "SKILL.md:3: network is set"},

        {"---\nname: x\n", NULL, "never closes"},
        {"---\nmetadata: some text\n---\n", NULL, "cannot extend"},
        {"---\nmetadata: 'by: me'\n---\n", NULL, "cannot extend"},
        {"---\nmetadata: [a]\n---\n", NULL, "cannot extend"},
        {"---\njust text\n---\n", NULL, "cannot extend"},
        {"---\nbase: &x {by: me}\nmetadata: *x\n---\n", NULL, "cannot extend"},
        {"---\nx: &x [./a]\nmetadata: {cordon: {fs_read: *x}}\n---\n", NULL, "cannot extend"},
    };
    EACH_ROW (row, refusals)
        expect_part(row->manifest, merged(row->manifest, keys_or_usual(row->keys)), row->message);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_is_lacking_is_added),
        cmocka_unit_test(encodings_and_line_endings_are_kept),
        cmocka_unit_test(bytes_that_are_not_text_are_kept),
        cmocka_unit_test(what_cannot_be_extended_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

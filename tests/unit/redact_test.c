#include "monitor/secrets/redact.h"

#include <ctype.h>

#include "tests/unit/support.h"

enum { SEEDS = 300 };

static unsigned seed;

static size_t below(size_t bound)
{
    return (size_t)rand_r(&seed) % bound;
}

static const char *random_text(const char *const *alphabet, size_t letters, size_t length)
{
    Buffer text = {0};
    for (size_t i = 0; i < length; i++)
        buffer_add_text(&text, alphabet[below(letters)]);
    return buffer_keep(&text);
}

static const char *in_pieces(const Redactor *redactor, const char *text, size_t first, size_t later)
{
    AUTO_BUFFER held = {0};
    Buffer out = {0};
    size_t length = strlen(text);
    redact_piece(redactor, &held, text, first, false, &out);
    for (size_t at = first; at < length; at += later)
        redact_piece(redactor, &held, text + at, length - at < later ? length - at : later, false,
                     &out);
    redact_piece(redactor, &held, "", 0, true, &out);
    assert_int_equal(held.length, 0);
    return buffer_keep(&out);
}

static void expect_at_every_split(const Redactor *redactor, const char *text, const char *wanted)
{
    expect_text(text, redact_text(redactor, text), wanted);
    expect_text(text, in_pieces(redactor, text, 0, 1), wanted);
    for (size_t split = 0; split <= strlen(text); split++)
        expect_text(text, in_pieces(redactor, text, split, strlen(text)), wanted);
}

static const char *as_is(const char *value)
{
    return value;
}

/* Encoders differ in which bytes they escape, and in the case of the digits. */
static const char *as_url(const char *value)
{
    Buffer text = {0};
    for (; *value; value++) {
        if (*value != '%' && below(2))
            buffer_add(&text, *value == ' ' ? "+" : value, 1);
        else
            buffer_format(&text, below(2) ? "%%%02x" : "%%%02X", (unsigned char)*value);
    }
    return buffer_keep(&text);
}

static const char *as_json(const char *value)
{
    AUTO_JSON *string = cJSON_CreateString(value);
    char *quoted = must_have(cJSON_PrintUnformatted(string));
    const char *text = text_copy(quoted + 1, strlen(quoted) - 2);
    cJSON_free(quoted);
    return text;
}

static const char *as_base64(const char *value)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    Buffer text = {0};
    size_t length = strlen(value);
    for (size_t at = 0; at < length; at += 3) {
        unsigned group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < length ? (unsigned char)value[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            buffer_add(&text, at + i <= length ? &digits[group >> (18 - 6 * i) & 63] : "=", 1);
    }
    return buffer_keep(&text);
}

/* Each value opens with a mark of its own, so that the right output is known without a search.
 * None ends with a slash, for it would be redacted without that too. */
static void every_encoding_is_redacted_at_every_split(void **)
{
    static const char *const letters[] = {"a", "b",  "Z",  "2", "5", "u",  "n", " ", "+",
                                          "/", "\\", "\"", "%", "?", "\n", "é", "€", "😀"};
    static const char *const marks[] = {"#", "@", "~"};
    static const char *(*const encoders[])(const char *) = {as_is, as_url, as_json, as_base64};
    for (unsigned round = 1; round <= SEEDS; round++) {
        Redactor redactor = {0};
        const char *values[COUNT(marks)], *text = "", *wanted = "";
        seed = round;
        for (size_t i = 0; i < COUNT(marks); i++) {
            values[i] =
                text_format("%s%s!", marks[i], random_text(letters, COUNT(letters), 5 + below(10)));
            redactor_add(&redactor, marks[i], values[i]);
        }
        for (size_t e = 0; e < COUNT(encoders); e++) {
            size_t i = below(COUNT(marks));
            const char *near_miss = text_copy(values[i], below(strlen(values[i])));
            const char *filler = text_format("%s|", random_text(letters, COUNT(letters), below(6)));
            text = text_format("%s%s|%s%s|", text, near_miss, filler, encoders[e](values[i]));
            wanted = text_format("%s%s|%s[redacted:%s]|", wanted, near_miss, filler, marks[i]);
        }
        expect_at_every_split(&redactor, text, wanted);
        arena_reset();
    }
}

/* With two letters, values overlap and contain one another all the time. */
static void no_value_survives_among_overlaps(void **)
{
    static const char *const letters[] = {"x", "y"};
    for (unsigned round = 1; round <= SEEDS; round++) {
        Redactor redactor = {0};
        seed = round;
        const char *one = random_text(letters, 2, 6), *two = random_text(letters, 2, 6 + below(4));
        const char *text = text_format("%s%s%s", random_text(letters, 2, 60), one, two);
        redactor_add(&redactor, "1", one);
        redactor_add(&redactor, "2", two);
        const char *clean = redact_text(&redactor, text);
        expect(!strstr(clean, one) && !strstr(clean, two), "seed %u leaves %s", round, clean);
        expect_at_every_split(&redactor, text, clean);
        arena_reset();
    }
}

/* Each character in any spelling and case, with stray breaks that spoil some of the matches. */
static void add_misspelt(Buffer *text, const Needle *needle)
{
    static const char *const breaks[] = {"\n", "\r\n", "\r", "."};
    for (const char *next = needle->text; *next;) {
        Spelling all[MAX_SPELLINGS];
        size_t count = spellings_all(needle, next, all);
        const Spelling *chosen = &all[below(2) ? below(count) : 0];
        for (const char *byte = chosen->text; *byte; byte++)
            buffer_format(text, "%c",
                          chosen->ignores_case && below(2) ? toupper((unsigned char)*byte) : *byte);
        if (!below(8))
            buffer_add_text(text, breaks[below(COUNT(breaks))]);
        next += chosen->covers;
    }
}

static void the_sieve_passes_over_no_match(void **)
{
    static const char *const letters[] = {"a", "Z",  "2", "-", "_",  ".",  " ", "+", "/",
                                          "~", "\\", "%", "?", "\n", "\r", "é", "😀"};
    static Sieve wide_open;
    memset(wide_open.pairs, UINT8_MAX, sizeof wide_open.pairs);
    memset(wide_open.prefixes, true, sizeof wide_open.prefixes);
    for (unsigned round = 1; round <= SEEDS; round++) {
        Redactor redactor = {0};
        AUTO_BUFFER text = {0};
        seed = round;
        redactor_add(&redactor, "S",
                     round % 4 ? random_text(letters, COUNT(letters), 6 + below(3))
                               : random_text(letters, 5, 16)); /* which may be a host name */
        for (int i = 0; i < 40; i++) {
            add_misspelt(&text, &redactor.needles.at[below(redactor.needles.count)]);
            buffer_add_text(&text, &"||||||||"[below(9)]);
        }
        const char *wanted = redact_text(&(Redactor){redactor.needles, &wide_open}, text.data);
        expect(strstr(wanted, "[redacted:S]"), "seed %u has no match", round);
        expect_text(text.data, redact_text(&redactor, text.data), wanted);
        expect_text(text.data, in_pieces(&redactor, text.data, 0, 1 + below(12)), wanted);
        arena_reset();
    }
}

static void known_spellings(void **)
{
    static const char *const rows[][3] = {
        {"pass/é😀", "pass\\/\\u00E9\\ud83d\\ude00.", "[redacted:S]."},
        {"two\nlines", "two\r\nlines\r\n", "[redacted:S]\r\n"},
        {"100%25sure", "100%25sure 100%2525sure", "[redacted:S] [redacted:S]"},
        {"aaaaab", "aaaaaaab", "aa[redacted:S]"},
        {"hunter2", "hunter2hunter2", "[redacted:S][redacted:S]"},
        {"hunter2", "Hunter2 hunter", "Hunter2 hunter"},
        {"hunter2", "aHVudGVyMgo=", "[redacted:S]go="},
        {"hunter2", "dTpodW50\nZXIy", "dTp[redacted:S]"},
        {"hunter2", "Omh1bnRlcjI=", "Om[redacted:S]I="},
        {"HunTer2", "hunter2.example", "[redacted:S].example"},
        {"SG.AbCd.EfGh", "sg.abcd.efgh.example", "[redacted:S].example"},
        {"AbCdEfGh01234567", "abcdef.gh0123.4567.example", "[redacted:S].example"},
        {"123456", "1234.56", "1234.56"},
        {"AbCdEfGh0123/more", "AbCdEfGh0123 abcdefgh0123:80", "[redacted:S] [redacted:S]:80"},
        {"p@AbCdEfGh0123", "abcdefgh0123.example", "[redacted:S].example"},
        {"https://hooks.example/key", "https://hooks.example", "https://hooks.example"},
        {"abc//def/", "/in/abc/def", "/in/[redacted:S]"},
        {"it's mine", "'it'\\''s mine' 'it''s mine' it\\'s mine",
         "'[redacted:S]' '[redacted:S]' [redacted:S]"},
        {"tab\there\033", "tab\\x09here\\x1B tab\\there\\e", "[redacted:S] [redacted:S]"},
        {"passé😀", "pass\\303\\251\\U0001F600", "[redacted:S]"},
        {"pass\xffword", "pass\\xffword pass\xef\xbf\xbdword", "[redacted:S] [redacted:S]"},
    };
    EACH_ROW (row, rows) {
        Redactor redactor = {0};
        redactor_add(&redactor, "S", (*row)[0]);
        expect_at_every_split(&redactor, (*row)[1], (*row)[2]);
    }
}

static void a_value_of_many_escapes_is_redacted(void **)
{
    static const char *const letters[] = {"a\n", "b\""};
    Redactor redactor = {0};
    const char *value = random_text(letters, COUNT(letters), 3000);
    redactor_add(&redactor, "S", value);
    expect_text("as JSON", redact_text(&redactor, as_json(value)), "[redacted:S]");
}

static void the_longer_of_two_values_wins(void **)
{
    Redactor redactor = {0};
    redactor_add(&redactor, "short", "hunter2");
    redactor_add(&redactor, "long", "hunter2-and-more");
    expect_at_every_split(&redactor, "hunter2-and-more hunter2-and",
                          "[redacted:long] [redacted:short]-and");
}

static void only_a_possible_beginning_is_held(void **)
{
    static const char *const rows[][2] = {
        {"prompt> ", ""}, {"a hunt", "hunt"}, {"a hunted", ""},   {"hunter2", ""},
        {"50%", "%"},     {"%41", ""},        {"x aHVu", "aHVu"},
    };
    Redactor redactor = {0};
    redactor_add(&redactor, "S", "hunter2");
    EACH_ROW (row, rows) {
        Buffer held = {0};
        AUTO_BUFFER out = {0};
        redact_piece(&redactor, &held, (*row)[0], strlen((*row)[0]), false, &out);
        const char *found = buffer_keep(&held);
        expect_text((*row)[0], found, (*row)[1]);
    }
}

static void bytes_of_every_value_pass_unchanged(void **)
{
    Redactor redactor = {0};
    AUTO_BUFFER held = {0};
    AUTO_BUFFER out = {0};
    char bytes[1 << 16];
    seed = 1;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)below(256);
    redactor_add(&redactor, "S", "hunter2");
    redact_piece(&redactor, &held, bytes, sizeof bytes, true, &out);
    assert_int_equal(out.length, sizeof bytes);
    assert_memory_equal(out.data, bytes, sizeof bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_is_redacted_at_every_split),
        cmocka_unit_test(no_value_survives_among_overlaps),
        cmocka_unit_test(the_sieve_passes_over_no_match),
        cmocka_unit_test(known_spellings),
        cmocka_unit_test(a_value_of_many_escapes_is_redacted),
        cmocka_unit_test(the_longer_of_two_values_wins),
        cmocka_unit_test(only_a_possible_beginning_is_held),
        cmocka_unit_test(bytes_of_every_value_pass_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

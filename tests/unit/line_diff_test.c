/* Properties of line_diff over seeded random texts. */
#include "worker/line_diff.h"

#include <sys/param.h>

#include "tests/unit/support.h"

enum { SHORT_TEXT = 40, LONG_TEXT = 1500 };

static unsigned random_below(unsigned *seed, unsigned limit)
{
    return (unsigned)rand_r(seed) % limit;
}

/* Few kinds of line give many equally good matches, which is where a diff goes wrong. */
static Strings random_lines(unsigned *seed, unsigned most, unsigned kinds)
{
    Strings lines = {0};
    for (unsigned count = random_below(seed, most); count > 0; count--)
        PUSH(lines, text_format("%u\n", random_below(seed, kinds)));
    return lines;
}

static Strings edited(unsigned *seed, Strings older, unsigned rarity)
{
    Strings newer = {0};
    EACH (line, older) {
        if (!random_below(seed, rarity))
            PUSH(newer, text_format("%u\n", random_below(seed, 9)));
        if (random_below(seed, rarity))
            PUSH(newer, *line);
    }
    return newer;
}

static void sometimes_drop_last_newline(unsigned *seed, Strings lines)
{
    if (lines.count && !random_below(seed, 4))
        lines.at[lines.count - 1] = "end";
}

static const char *diff_of(Strings older, Strings newer)
{
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    Buffer patch = {0};
    buffer_add_text(&before, text_join(older, ""));
    buffer_add_text(&after, text_join(newer, ""));
    buffer_add_text(&patch, "");
    assert_true(line_diff(&before, &after, &(int64_t){INT64_MAX}, &patch));
    return buffer_keep(&patch);
}

typedef struct {
    const char *patch;
    Strings older, newer;
    size_t used, edits;
} Applier;

static size_t take_number(Applier *applier, const char *prefix)
{
    char *end;
    assert_true(text_starts(applier->patch, prefix));
    size_t number = strtoul(applier->patch + strlen(prefix), &end, 10);
    applier->patch = end;
    return number;
}

static const char *take_line(Applier *applier)
{
    const char *start = applier->patch, *end = strchrnul(start, '\n');
    assert_int_equal(*end, '\n');
    bool lacks_newline = end[1] == '\\';
    applier->patch = (lacks_newline ? strchrnul(end + 1, '\n') : end) + 1;
    return text_copy(start, (size_t)(end - start) + !lacks_newline);
}

static const char *take_older(Applier *applier)
{
    assert_true(applier->used < applier->older.count);
    return applier->older.at ? applier->older.at[applier->used++] : "";
}

static void keep_until(Applier *applier, size_t line)
{
    assert_in_range(line, applier->used, applier->older.count);
    while (applier->used < line)
        PUSH(applier->newer, take_older(applier));
}

/* Stricter than patch(1): every number in the header and every old line must be exact. */
static void apply_hunk(Applier *applier)
{
    size_t old_start = take_number(applier, "@@ -"), old_count = take_number(applier, ",");
    size_t new_start = take_number(applier, " +"), new_count = take_number(applier, ",");
    assert_string_equal(take_line(applier), " @@\n");
    keep_until(applier, old_start - (old_count > 0));
    assert_int_equal(applier->newer.count, new_start - (new_count > 0));
    while (*applier->patch && *applier->patch != '@') {
        const char *line = take_line(applier);
        if (*line != '+') {
            assert_true(old_count-- > 0);
            assert_string_equal(line + 1, take_older(applier));
        }
        if (*line != '-') {
            assert_true(new_count-- > 0);
            PUSH(applier->newer, line + 1);
        }
        applier->edits += *line != ' ';
    }
    assert_true(old_count == 0 && new_count == 0);
}

/* Returns how many lines the diff adds and removes. */
static size_t expect_round_trip(Strings older, Strings newer)
{
    Applier applier = {diff_of(older, newer), older};
    while (*applier.patch)
        apply_hunk(&applier);
    keep_until(&applier, older.count);
    assert_string_equal(text_join(applier.newer, ""), text_join(newer, ""));
    return applier.edits;
}

static size_t fewest_edits(Strings older, Strings newer)
{
    size_t common[SHORT_TEXT + 1][2 * SHORT_TEXT + 1] = {0};
    for (size_t i = 0; i < older.count; i++)
        for (size_t j = 0; j < newer.count; j++)
            common[i + 1][j + 1] = text_equal(older.at[i], newer.at[j])
                                       ? common[i][j] + 1
                                       : MAX(common[i][j + 1], common[i + 1][j]);
    return older.count + newer.count - 2 * common[older.count][newer.count];
}

static void a_small_diff_applies_and_is_the_shortest(void **)
{
    for (unsigned round = 0; round < 5000; round++) {
        unsigned seed = round;
        Strings older = random_lines(&seed, SHORT_TEXT, 2 + round % 7);
        Strings newer = round % 3 ? edited(&seed, older, 12) : random_lines(&seed, SHORT_TEXT, 3);
        sometimes_drop_last_newline(&seed, older);
        sometimes_drop_last_newline(&seed, newer);
        expect(expect_round_trip(older, newer) == fewest_edits(older, newer), "seed %u", round);
    }
}

static void a_diff_of_many_rounds_applies(void **)
{
    for (unsigned round = 0; round < 60; round++) {
        unsigned seed = round, kinds = round % 4 < 2 ? 5 : 100000;
        Strings older = random_lines(&seed, LONG_TEXT, kinds);
        Strings newer = round % 2 ? edited(&seed, older, 3) : random_lines(&seed, LONG_TEXT, kinds);
        sometimes_drop_last_newline(&seed, newer);
        expect_round_trip(older, newer);
    }
}

static void a_long_insertion_leaves_the_rest_unchanged(void **)
{
    Strings older = {0}, newer = {0};
    for (unsigned i = 0; i < 3000; i++) {
        PUSH(newer, text_format("%u\n", i));
        if (i < 100 || i >= 1100)
            PUSH(older, newer.at[i]);
    }
    assert_int_equal(expect_round_trip(older, newer), 1000);
    assert_int_equal(expect_round_trip(newer, older), 1000);
}

static void a_diff_stops_when_its_steps_run_out(void **)
{
    AUTO_BUFFER older = {0};
    AUTO_BUFFER newer = {0};
    AUTO_BUFFER patch = {0};
    for (unsigned i = 0; i < 3000; i++) {
        buffer_format(&older, "%u\n", i % 7);
        buffer_format(&newer, "%u\n", i % 11);
    }
    int64_t left = INT64_MAX;
    assert_true(line_diff(&older, &newer, &left, &patch));
    int64_t needed = INT64_MAX - left;
    assert_true(line_diff(&older, &newer, &(int64_t){needed}, &patch));
    buffer_truncate(&patch, 0);
    assert_false(line_diff(&older, &newer, &(int64_t){needed - 1}, &patch));
    assert_false(line_diff(&older, &newer, &(int64_t){needed / 2}, &patch));
    assert_int_equal(patch.length, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_diff_applies_and_is_the_shortest),
        cmocka_unit_test(a_diff_of_many_rounds_applies),
        cmocka_unit_test(a_long_insertion_leaves_the_rest_unchanged),
        cmocka_unit_test(a_diff_stops_when_its_steps_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

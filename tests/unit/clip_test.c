#include "monitor/output/clip.h"

#include <sys/param.h>

#include "base/utf8.h"
#include "tests/unit/support.h"

#define MARKER "\n[cordon: "
enum { SEEDS = 5000, LONGEST_CHARACTER = 4 };

static const char *random_text(unsigned *seed)
{
    static const char *const letters[] = {"a", "b", "é", "€", "😀"};
    Buffer text = {0};
    for (int left = rand_r(seed) % 80; left > 0; left--)
        buffer_add_text(&text, letters[(size_t)rand_r(seed) % COUNT(letters)]);
    return buffer_keep(&text);
}

static const char *clipped(const char *text, size_t limit, size_t piece, bool skips)
{
    Clip clip = {.limit = (int64_t)limit};
    Buffer out = {0};
    size_t length = strlen(text);
    for (size_t at = 0; at < length; at += piece) {
        at += skips ? (size_t)clip_skip(&clip, (int64_t)(length - at)) : 0;
        buffer_add(&out, text + at, clip_take(&clip, text + at, MIN(piece, length - at)));
    }
    clip_finish(&clip, &out);
    assert_int_equal(clip_has_cut(&clip), length > limit);
    return buffer_keep(&out);
}

static void expect_start_and_end(const char *text, size_t limit, const char *out)
{
    const char *marker = strstr(out, MARKER);
    assert_non_null(marker);
    const char *end = strchr(marker + 1, '\n') + 1;
    size_t head = (size_t)(marker - out), tail = strlen(end), length = strlen(text);
    assert_memory_equal(out, text, head);
    assert_string_equal(end, text + length - tail);
    assert_int_equal(head + strtoul(marker + strlen(MARKER), NULL, 10) + tail, length);
    expect(head + tail <= limit && head + tail + LONGEST_CHARACTER > limit,
           "%zu and %zu bytes were kept of %zu", head, tail, limit);
    expect(utf8_whole_length(out, head) == head && !utf8_leading_remains(end, tail),
           "a character was cut in %s", out);
}

static void any_text_in_any_pieces_keeps_its_start_and_end(void **)
{
    for (unsigned round = 1; round <= SEEDS; round++) {
        unsigned seed = round;
        const char *text = random_text(&seed);
        size_t limit = 1 + (size_t)rand_r(&seed) % 100, piece = 1 + (size_t)rand_r(&seed) % 20;
        const char *out = clipped(text, limit, piece, false);
        if (strlen(text) <= limit)
            assert_string_equal(out, text);
        else
            expect_start_and_end(text, limit, out);
        assert_string_equal(clipped(text, limit, piece, true), out);
    }
}

static void a_large_limit_needs_little_memory(void **)
{
    static const char chunk[1 << 16];
    Clip clip = {.limit = 16 << 20};
    for (int i = 0; i < 1024; i++) {
        clip_take(&clip, chunk, sizeof chunk);
        assert_in_range(clip.tail.length, 0, 2 * CLIP_MAX_TAIL);
    }
    assert_true(clip_has_cut(&clip));
    buffer_free(&clip.tail);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_in_any_pieces_keeps_its_start_and_end),
        cmocka_unit_test(a_large_limit_needs_little_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

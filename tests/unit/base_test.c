/* Text, UTF-8, paths, buffers and errors. */
#include "tests/unit/support.h"

#include "base/tree.h"
#include "base/utf8.h"

static void paths_are_normalised(void **)
{
    static const struct {
        const char *path, *clean;
    } rows[] = {
        {"/", "/"},         {"//a//b/", "/a/b"}, {"/a/./b/.", "/a/b"},     {"/a/b/../c", "/a/c"},
        {"/../../a", "/a"}, {"/a/..", "/"},      {"/.../..a", "/.../..a"},
    };
    EACH_ROW (row, rows)
        expect_text(row->path, path_normalise(row->path), row->clean);
}

static void paths_compare_by_whole_components(void **)
{
    assert_true(path_within("/a/b", "/a") && path_within("/a", "/a") && path_within("/a", "/"));
    assert_false(path_within("/ab", "/a") || path_within("/a", "/a/b") || path_within("/", "/a"));
    assert_string_equal(path_relative("/a/b/c", "/a"), "b/c");
    assert_string_equal(path_relative("/a", "/a"), ".");
    assert_string_equal(path_relative("/ab", "/a"), "/ab");
    Strings paths = text_split("/a-b /a/b /a /a.b /a/b", " ");
    paths_sort(&paths);
    assert_string_equal(text_join(paths, " "), "/a /a/b /a-b /a.b");
}

static void paths_come_apart_and_together(void **)
{
    assert_string_equal(path_join("/", "a"), "/a");
    assert_string_equal(path_join("/a", "/b"), "/b");
    assert_string_equal(path_parent("/a"), "/");
    assert_string_equal(path_parent("a"), ".");
    assert_string_equal(path_name("/a/b.c"), "b.c");
    assert_string_equal(text_join(path_components("//a / b/"), "|"), "a | b");
}

static void text_is_split_escaped_and_quoted(void **)
{
    assert_string_equal(text_join(text_split(" a ,, b c,", ","), "|"), "a|b c");
    assert_string_equal(text_join(text_data_lines("# no\n\n a\n"), "|"), "a");
    assert_string_equal(text_escape("é\n\x1b[0m\xff\xc2\x9b"), "é\\n\\x1b[0m\\xff\\xc2\\x9b");
    assert_string_equal(text_quote_words(text_split("ls,a b,it's", ",")), "ls 'a b' 'it'\\''s'");
}

static void only_near_words_are_suggested(void **)
{
    Strings keys = text_split("fs_read timeout env", " ");
    assert_string_equal(text_nearest("FS-READ", keys), "fs_read");
    assert_string_equal(text_nearest("timeuot", keys), "timeout");
    assert_null(text_nearest("license", keys));
    assert_null(text_nearest(text_format("%0100d", 0), keys));
}

static void every_character_survives_utf8(void **)
{
    AUTO_BUFFER bytes = {0};
    for (uint32_t point = 0, back = 0; point <= 0x10ffff; point++) {
        bool is_surrogate = point >= 0xd800 && point < 0xe000;
        buffer_truncate(&bytes, 0);
        utf8_encode(&bytes, point);
        assert_int_equal(utf8_decode(bytes.data, bytes.length, &back),
                         is_surrogate ? 0 : bytes.length);
        assert_int_equal(back, point);
    }
}

static void broken_utf8_is_found_and_replaced(void **)
{
    static const char *const broken[] = {"\x80",     "\xc0\xaf",         "\xe0\x80\xaf",
                                         "\xe2\x82", "\xf4\x90\x80\x80", "\xc3("};
    uint32_t point;
    EACH_ROW (bytes, broken)
        assert_int_equal(utf8_decode(*bytes, strlen(*bytes), &point), 0);
    assert_int_equal(utf8_whole_length("a\xe2\x82", 3), 1);
    assert_int_equal(utf8_whole_length("a€", 4), 4);
    assert_int_equal(utf8_leading_remains("\x82\xacz", 3), 2);
    AUTO_JSON *json = json_bytes("a\xff\0z", 4);
    assert_string_equal(json_line(json), "\"a\uFFFD\uFFFDz\"\n");
}

static void buffers_stay_terminated(void **)
{
    AUTO_BUFFER buffer = {0};
    buffer_format(&buffer, "%0200d", 7);
    buffer_add_text(&buffer, "end");
    buffer_drop_front(&buffer, 199);
    assert_string_equal(buffer_keep(&buffer), "7end");
    assert_string_equal(buffer_keep(&buffer), "");
}

static void context_keeps_the_cause_and_status(void **)
{
    assert_false(fail_with(EXIT_REFUSED, "inner") || fail_in("outer %d", 1));
    assert_string_equal(error_message(), "outer 1: inner");
    assert_int_equal(error_exit_status(), EXIT_REFUSED);
}

static void a_listing_stops_at_its_budget(void **)
{
    Strings names;
    tree_file("a/one", "");
    tree_file("a/two", "");
    assert_true(tree_names_within(AT_FDCWD, "a", 1, (TreeBudget){2, 10}, &names));
    assert_string_equal(text_join(names, " "), "one two");
    assert_false(tree_names_within(AT_FDCWD, "a", 1, (TreeBudget){1, 10}, &names));
    assert_int_equal(errno, E2BIG);
    assert_false(tree_names_within(AT_FDCWD, "a", 1, (TreeBudget){2, 9}, &names));
    assert_int_equal(errno, E2BIG);
}

static void removing_a_wide_and_deep_tree_keeps_no_memory(void **)
{
    const char *deep = "top";
    for (int i = 0; i < 200; i++)
        deep = path_join(deep, "d");
    tree_file(path_join(deep, "file"), "");
    for (int i = 0; i < 3000; i++)
        tree_file(text_format("top/%d", i), "");
    const void *mark = arena_mark();
    assert_true(tree_remove(AT_FDCWD, "top"));
    assert_ptr_equal(arena_mark(), mark);
    assert_int_equal(access("top", F_OK), -1);
}

static void released_memory_comes_back_zeroed_and_the_rest_stays(void **)
{
    static const size_t sizes[] = {0, 1, 15, 16, 17, 4000, 32767, 32768, 32769, 1 << 20};
    EACH_ROW (before, sizes) {
        EACH_ROW (size, sizes) {
            char *kept = memset(arena_alloc(*before), 'k', *before);
            const void *mark = arena_mark();
            for (int round = 0; round < 6; round++) {
                char *bytes = arena_alloc(*size);
                assert_int_equal((uintptr_t)bytes % _Alignof(max_align_t), 0);
                assert_null(memchr(bytes, 'x', *size));
                memset(bytes, 'x', *size);
                if (round % 3 == 2)
                    arena_release(mark);
            }
            assert_ptr_equal(arena_mark(), mark);
            assert_null(memchr(kept, 'x', *before));
        }
    }
}

static void formatted_text_of_any_length_is_whole(void **)
{
    for (int width = 250; width < 260; width++) {
        const char *text = text_format("%*s", width, "end");
        assert_true(strlen(text) == (size_t)width && text_ends(text, " end"));
    }
}

/* There are more names than places, and some too long for one. */
static void remembered_lookups_agree_with_fresh_ones(void **)
{
    static const char *const endings[] = {"",    "/file",    "/file/.",    "/missing/more",
                                          "/up", "/up/0/up", "/../0/file", "/missing/.."};
    Lookups lookups = {0};
    for (int i = 0; i < 150; i++) {
        const char *folder = text_format("%0*d", i + 1, i);
        tree_file(path_join(folder, "file"), "");
        tree_link(path_join(folder, "up"), "..");
    }
    for (int i = 0; i < 300; i++) {
        EACH_ROW (ending, endings) {
            const char *path =
                text_format("%s/%0*d%s", tree_path("."), i % 150 + 1, i % 150, *ending);
            Resolved fresh = resolve(path), remembered = lookup(&lookups, path);
            expect_text(path, remembered.real, fresh.real);
            expect(remembered.type == fresh.type && !remembered.problem == !fresh.problem &&
                       remembered.links.count == fresh.links.count,
                   "%s differs", path);
        }
    }
    assert_true(lookups_check(&lookups));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_normalised),
        cmocka_unit_test(paths_compare_by_whole_components),
        cmocka_unit_test(paths_come_apart_and_together),
        cmocka_unit_test(text_is_split_escaped_and_quoted),
        cmocka_unit_test(only_near_words_are_suggested),
        cmocka_unit_test(every_character_survives_utf8),
        cmocka_unit_test(broken_utf8_is_found_and_replaced),
        cmocka_unit_test(buffers_stay_terminated),
        cmocka_unit_test(context_keeps_the_cause_and_status),
        cmocka_unit_test(released_memory_comes_back_zeroed_and_the_rest_stays),
        cmocka_unit_test(formatted_text_of_any_length_is_whole),
        tree_test(remembered_lookups_agree_with_fresh_ones),
        tree_test(a_listing_stops_at_its_budget),
        tree_test(removing_a_wide_and_deep_tree_keeps_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

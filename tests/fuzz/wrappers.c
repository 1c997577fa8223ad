/* The input is a command, with a form feed between its words. Its wrappers are taken off; and once
 * quoted for a shell, the words must come back as they were. */
#include "policy/sources/wrappers.h"
#include "policy/sources/shell_line.h"
#include "tests/fuzz/targets.h"

static bool same_words(Strings a, Strings b)
{
    return a.count == b.count && text_equal(text_join(a, "\f"), text_join(b, "\f"));
}

static void check_peeling(Strings words)
{
    Invocation call = {words_from(words, 0), nowhere.cwd, nowhere.home};
    for (size_t i = 0; i < WRAPPERS_MAX; i++) {
        Strings outer = call.words, copy = words_from(outer, 0);
        const char *cwd = call.cwd;
        bool is_peeled = wrapper_peel(&call);
        require(same_words(outer, copy), "the command itself is not changed");
        require(is_peeled || (same_words(call.words, copy) && call.cwd == cwd),
                "a failure leaves the call alone");
        require(*call.cwd == '/' && (call.words.count || call.module), "something is started");
        if (!is_peeled)
            return;
    }
}

/* In single quotes if `quote` is one, else with a backslash before what is special in "". */
static const char *quoted(Strings words, char quote)
{
    Buffer line = {0};
    EACH (word, words) {
        buffer_format(&line, " %c", quote);
        for (const char *at = *word; *at; at++) {
            if (quote == '\'' && *at == quote)
                buffer_add_text(&line, "'\\'");
            else if (quote == '"' && strchr("$`\"\\", *at))
                buffer_add_text(&line, "\\");
            buffer_add(&line, at, 1);
        }
        buffer_add(&line, &quote, 1);
    }
    return buffer_keep(&line);
}

static void check_quoting(Strings words, char quote)
{
    static const char *const second_commands[] = {"; b", " | b", " & b", "\nb", " $(b)", " `b`"};
    const char *line = quoted(words, quote);
    Invocation call = {.cwd = nowhere.cwd, .home = nowhere.home};
    require(shell_line_read(line, (Strings){0}, &call) && same_words(call.words, words),
            "%s reads back", line);
    for (size_t i = 0; i < COUNT(second_commands); i++)
        require(!shell_line_read(text_format("%s%s", line, second_commands[i]), words, &call),
                "%s%s is not one command", line, second_commands[i]);
}

void fuzz_wrappers(const char *bytes, size_t length)
{
    Strings words = pieces_of(bytes, length, '\f');
    check_peeling(words);
    check_quoting(words, '\'');
    check_quoting(words, '"');
}

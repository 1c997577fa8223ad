#include "monitor/gate/prompt.h"

#include <strings.h>
#include <termios.h>

#include "base/fd.h"

int prompt_open(void)
{
    AUTO_FD terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    return terminal >= 0 && tcgetpgrp(terminal) == getpgrp() ? fd_take(&terminal) : -1;
}

/* In $'...' a backslash is doubled, so that an escape cannot be taken for the text that spells it.
 */
static const char *spell_escaped(const char *word)
{
    AUTO_BUFFER doubled = {0};
    for (; *word; word++)
        buffer_format(&doubled, strchr("\\'", *word) ? "\\%c" : "%c", *word);
    return text_format("$'%s'", text_escape(doubled.data));
}

const char *prompt_spell(Strings words)
{
    Strings spelled = {0};
    EACH (word, words)
        PUSH(spelled, text_equal(text_escape(*word), *word)
                          ? text_quote_words((Strings){word, 1, 0})
                          : spell_escaped(*word));
    return text_join(spelled, " ");
}

static void describe_field(Buffer *out, const char *label, const char *value)
{
    if (value)
        buffer_format(out, "  %-9s%s\n", label, text_escape(value));
}

const char *prompt_describe(const cJSON *request)
{
    static const char *const fields[] = {"program", "folder", "agent"};
    Strings grant = json_get_strings(request, "grant");
    Buffer out = {0};
    describe_field(&out, "command", json_get_text(request, "typed"));
    for (size_t i = 0; i < COUNT(fields); i++)
        describe_field(&out, fields[i], json_get_text(request, fields[i]));
    EACH (line, grant)
        describe_field(&out, line == grant.at ? "grant" : "", *line);
    return buffer_keep(&out);
}

bool prompt_ask(int terminal, const cJSON *request)
{
    const char *question =
        text_format("cordon: this command needs your approval\n%sRun it once? [y/N] ",
                    prompt_describe(request));
    AUTO_BUFFER answer = {0};
    char key = '\0';
    /* What was typed before the question was shown is no answer to it. */
    if (tcflush(terminal, TCIFLUSH) < 0 || !write_all(terminal, question, strlen(question)))
        return false;
    buffer_add(&answer, "", 0);
    while (read(terminal, &key, 1) == 1 && !strchr("\n\r\x03\x04", key))
        buffer_add(&answer, &key, key != ' ');
    bool is_entered = key == '\n' || key == '\r';
    if (!is_entered)
        write_all(terminal, "\n", 1);
    return is_entered && (strcasecmp(answer.data, "y") == 0 || strcasecmp(answer.data, "yes") == 0);
}

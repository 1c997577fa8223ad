#include "policy/sources/shell_line.h"

#include <ctype.h>

#include "base/buffer.h"

#define DIGITS "0123456789"
#define ENDS_WORD " \t\n;&|<>()"

enum { MAX_EXPANDED = 4 << 20 }; /* more than the kernel passes to a program */

typedef struct {
    const char *at;
    Strings parameters;
    Invocation *call;
    size_t expanded;       /* bytes that variables have added */
    const char *delimiter; /* of a here-document that starts on the next line */
    bool body_expands, has_ended;
} Reader;

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isdigit((unsigned char)*text) ? 0 : length;
}

bool shell_is_assignment(const char *text)
{
    return name_length(text) && text[name_length(text)] == '=';
}

static const char *value_of(const Reader *reader, const char *name)
{
    size_t place = (size_t)(*name - '0');
    if (isdigit((unsigned char)*name))
        return place < reader->parameters.count ? reader->parameters.at[place] : "";
    if (text_equal(name, "HOME"))
        return reader->call->home;
    return text_equal(name, "PWD") ? reader->call->cwd : NULL;
}

static bool add_value(Reader *reader, Buffer *word, const char *value)
{
    buffer_add_text(word, value);
    return (reader->expanded += strlen(value) + 1) <= MAX_EXPANDED;
}

static bool read_variable(Reader *reader, Buffer *word)
{
    bool is_braced = reader->at[1] == '{';
    const char *name = reader->at + 1 + is_braced;
    size_t length = isdigit((unsigned char)*name) ? 1 : name_length(name);
    bool is_whole = !is_braced || name[length] == '}';
    const char *value = is_whole ? value_of(reader, text_copy(name, length)) : NULL;
    reader->at = value ? name + length + is_braced : reader->at + 1;
    return add_value(reader, word, value ? value : "$");
}

/* A substitution is a second command. */
static bool read_character(Reader *reader, bool is_quoted, Buffer *word)
{
    const char *at = reader->at;
    if (!*at || *at == '`' || text_starts(at, "$(") || (!is_quoted && text_starts(at, "$'")))
        return false;
    if (*at == '$')
        return read_variable(reader, word);
    at += *at == '\\' && at[1] && (!is_quoted || strchr("$`\"\\\n", at[1]));
    if (at == reader->at || *at != '\n')
        buffer_add(word, at, 1);
    reader->at = at + 1;
    return true;
}

static bool read_quoted(Reader *reader, Buffer *word)
{
    char quote = *reader->at++;
    while (*reader->at && *reader->at != quote) {
        if (quote == '\'')
            buffer_add(word, reader->at++, 1);
        else if (!read_character(reader, true, word))
            return false;
    }
    return *reader->at && *reader->at++;
}

static const char *read_word(Reader *reader)
{
    AUTO_BUFFER word = {0};
    const char *start = reader->at;
    const char *tilde = shell_is_assignment(start) ? strchr(start, '=') + 1 : start;
    bool is_pattern = false, is_read = true;
    while (is_read && !strchr(ENDS_WORD, *reader->at)) {
        const char *at = reader->at;
        is_pattern |= strchr("*?[", *at) != NULL;
        if (at == tilde && *at == '~' && strchr("/" ENDS_WORD, at[1]))
            is_read = *reader->at++ && add_value(reader, &word, reader->call->home);
        else if (*at == '\'' || *at == '"')
            is_read = read_quoted(reader, &word);
        else
            is_read = read_character(reader, false, &word);
    }
    if (!is_read || reader->at == start)
        return NULL;
    const char *text = word.length ? text_copy(word.data, word.length) : "";
    if (is_pattern)
        PUSH(reader->call->patterns, text);
    return text;
}

static bool add_word(Reader *reader)
{
    Invocation *call = reader->call;
    const char *start = reader->at, *word = read_word(reader);
    if (!word)
        return false;
    const char *written = text_copy(start, (size_t)(reader->at - start));
    if (text_equal(written, "\"$@\"") || text_equal(written, "$@")) {
        for (size_t i = 1; i < reader->parameters.count; i++) {
            PUSH(call->words, reader->parameters.at[i]);
            reader->expanded += sizeof(char *);
        }
    } else if (!call->words.count && shell_is_assignment(written)) {
        PUSH(call->assignments, word);
    } else {
        PUSH(call->words, word);
    }
    return reader->expanded <= MAX_EXPANDED;
}

typedef enum { TO_NOTHING, TO_READ, TO_WRITE, TO_DOCUMENT } Target;

/* Longest first. */
static const struct {
    const char *sign;
    Target target;
} redirections[] = {
    {"<<<", TO_NOTHING}, {"<<-", TO_DOCUMENT}, {"&>>", TO_WRITE}, {"<<", TO_DOCUMENT},
    {"<&", TO_NOTHING},  {">&", TO_NOTHING},   {"&>", TO_WRITE},  {">>", TO_WRITE},
    {">|", TO_WRITE},    {"<>", TO_WRITE},     {">", TO_WRITE},   {"<", TO_READ},
};

static bool add_redirection(Reader *reader, const char *after_sign, Target target)
{
    Invocation *call = reader->call;
    const char *start = reader->at = after_sign + strspn(after_sign, " \t");
    const char *word = read_word(reader);
    if (!word || (target == TO_DOCUMENT && reader->delimiter))
        return false;
    if (target == TO_READ)
        PUSH(call->reads, path_join(call->cwd, word));
    if (target == TO_WRITE)
        PUSH(call->writes, path_join(call->cwd, word));
    if (target == TO_DOCUMENT) {
        reader->delimiter = word;
        reader->body_expands = strlen(word) == (size_t)(reader->at - start);
    }
    return true;
}

static bool skip_document(Reader *reader)
{
    while (reader->delimiter && *reader->at) {
        const char *line = text_copy(reader->at, strcspn(reader->at, "\n"));
        reader->at += strlen(line);
        reader->at += *reader->at == '\n';
        if (text_equal(line + strspn(line, "\t"), reader->delimiter))
            reader->delimiter = NULL;
        else if (reader->body_expands && (strchr(line, '`') || strstr(line, "$(")))
            return false;
    }
    return true;
}

static bool change_folder(Reader *reader)
{
    Invocation *call = reader->call;
    Strings words = call->words;
    bool has_option = words.count == 3 && strings_have(text_split("-- -L -P", " "), words.at[1]);
    if (words.count != 2U + has_option || !text_equal(words.at[0], "cd"))
        return false;
    call->cwd = path_join(call->cwd, words.at[words.count - 1]);
    call->words = (Strings){0};
    reader->at += strlen("&&");
    return (reader->expanded += strlen(call->cwd)) <= MAX_EXPANDED;
}

static bool read_token(Reader *reader)
{
    const char *at = reader->at, *sign = at + strspn(at, DIGITS);
    if (*at == ' ' || *at == '\t' || *at == '#' || text_starts(at, "\\\n")) {
        reader->at += *at == '#' ? strcspn(at, "\n") : 1U + (*at == '\\');
        return true;
    }
    if (*at == ';' || *at == '\n') {
        reader->at++;
        reader->has_ended = reader->call->words.count;
        return *at == ';' ? reader->has_ended : skip_document(reader);
    }
    if (reader->has_ended)
        return false;
    if (text_starts(at, "&&"))
        return change_folder(reader);
    for (size_t i = 0; i < COUNT(redirections); i++)
        if (text_starts(sign, redirections[i].sign) && (*sign != '&' || sign == at))
            return add_redirection(reader, sign + strlen(redirections[i].sign),
                                   redirections[i].target);
    return add_word(reader);
}

bool shell_line_read(const char *line, Strings parameters, Invocation *call)
{
    Reader reader = {.at = line, .parameters = parameters, .call = call};
    call->words = (Strings){0};
    while (*reader.at)
        if (!read_token(&reader))
            return false;
    return call->words.count;
}

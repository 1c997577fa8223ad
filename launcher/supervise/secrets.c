#include "launcher/supervise/secrets.h"

#include <ctype.h>
#include <unistd.h>

#include "policy/kinds.h"

static Redactor for_messages;

static const char *redact_message(const char *text)
{
    return redact_text(&for_messages, text);
}

static bool is_value_of_a_variable(const char *text)
{
    for (char **entry = environ; strlen(text) >= SECRET_MIN_LENGTH && *entry; entry++)
        if (strchr(*entry, '=') && text_equal(strchr(*entry, '=') + 1, text))
            return true;
    return false;
}

static bool load(const Entry *secret, bool is_needed, Redactor *redactor)
{
    const char *value = getenv(secret->variable);
    /* `--secret api=$TOKEN` is an easy slip, and the complaint must not repeat the value. */
    if (!value && is_needed && is_value_of_a_variable(secret->variable)) {
        redactor_add(redactor, "value", secret->variable);
        return fail("a secret was given by its value; name its variable instead, without the $");
    }
    if (!value || !*value)
        return !is_needed || fail("the secret %s has no value: set the variable %s", secret->text,
                                  secret->variable);
    if (strlen(value) >= SECRET_MIN_LENGTH) {
        /* A value read from a file often keeps a newline that its users strip. */
        size_t length = strlen(value);
        while (length > SECRET_MIN_LENGTH && isspace((unsigned char)value[length - 1]))
            length--;
        redactor_add(redactor, secret->text, text_copy(value, length));
        return true;
    }
    fail("the secret %s is too short to redact: %s holds fewer than %d bytes; pass it with `env` "
         "instead",
         secret->text, secret->variable, SECRET_MIN_LENGTH);
    if (!is_needed)
        say_error();
    return !is_needed;
}

bool secrets_load(const Grant *grant, bool are_needed, Redactor *redactor)
{
    bool all_usable = true;
    EACH (secret, grant->secrets)
        all_usable =
            all_usable &&
            load(secret, are_needed && list_has(grant->granted.secrets, secret->text), redactor);
    for_messages = *redactor;
    say_filter(redact_message);
    return all_usable;
}

void secrets_load_flagged(const Policy *flags, Redactor *redactor)
{
    Grant flagged = {.secrets = list_concat(flags->secrets, (Entries){0})};
    EACH (secret, flagged.secrets)
        secret->variable = secret->variable ? secret->variable : secret->text;
    secrets_load(&flagged, false, redactor);
}

static const char *substitute(Entries granted, const char *word)
{
    static const char marker[] = "secret:";
    Buffer result = {0};
    for (const char *found; (found = strstr(word, marker));) {
        const char *name = found + strlen(marker), *end = name;
        while (isalnum((unsigned char)*end) || *end == '_' || *end == '-')
            end++;
        const Entry *secret = list_find(granted, text_copy(name, (size_t)(end - name)));
        const char *value = secret ? getenv(secret->variable) : NULL;
        buffer_add(&result, word, (size_t)((value ? found : name) - word));
        buffer_add_text(&result, value ? value : "");
        word = value ? end : name;
    }
    buffer_add_text(&result, word);
    return buffer_keep(&result);
}

Strings secrets_substitute(const Grant *grant, Strings words)
{
    Strings result = {0};
    if (!grant->granted.secrets.count)
        return words;
    EACH (word, words)
        PUSH(result, word == words.at ? *word : substitute(grant->granted.secrets, *word));
    return result;
}

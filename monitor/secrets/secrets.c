#include "monitor/secrets/secrets.h"

#include <ctype.h>
#include <unistd.h>

#include "base/fd.h"
#include "policy/keys/lists.h"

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

/* `--secret api=$TOKEN` is an easy slip, and nothing may repeat the value. */
static bool was_given_by_value(const Entry *secret)
{
    return !getenv(secret->variable) && is_value_of_a_variable(secret->variable);
}

static void load(const Entry *secret, bool is_granted, Redactor *redactor)
{
    const char *value = getenv(secret->variable);
    size_t length = value ? strlen(value) : 0;
    /* A value read from a file often keeps a newline that its users strip. */
    while (length > SECRET_MIN_LENGTH && isspace((unsigned char)value[length - 1]))
        length--;
    if (length >= SECRET_MIN_LENGTH)
        redactor_add(redactor, secret->text, text_copy(value, length));
    else if (is_granted && was_given_by_value(secret))
        redactor_add(redactor, "value", secret->variable);
}

static bool check(const Entry *secret, bool is_needed)
{
    const char *value = getenv(secret->variable);
    if (is_needed && was_given_by_value(secret))
        return fail("a secret was given by its value; name its variable instead, without the $");
    if (!value || !*value)
        return !is_needed || fail("the secret %s has no value: set the variable %s", secret->text,
                                  secret->variable);
    if (strlen(value) >= SECRET_MIN_LENGTH)
        return true;
    fail("the secret %s is too short to redact: %s holds fewer than %d bytes; pass it with `env` "
         "instead",
         secret->text, secret->variable, SECRET_MIN_LENGTH);
    if (!is_needed)
        say_error();
    return !is_needed;
}

/* All are loaded before any is checked, because a failed run's result repeats the command. */
bool secrets_load(const Grant *grant, bool are_needed, Redactor *redactor)
{
    EACH (secret, grant->secrets)
        load(secret, list_has(grant->granted.secrets, secret->text), redactor);
    for_messages = *redactor;
    say_filter(redact_message);
    EACH (secret, grant->secrets)
        if (!check(secret, are_needed && list_has(grant->granted.secrets, secret->text)))
            return false;
    return true;
}

/* A pipe cannot be read again. */
static Entries secrets_of_ceilings(Strings named)
{
    Places places = {0};
    Ceilings ceilings = {0};
    Entries secrets = {0};
    EACH (name, named)
        if (fd_named(*name) >= 0 || S_ISFIFO(resolve_from_here(*name).type))
            return secrets;
    places_find_own(&places);
    ceilings_load(named, &places, &ceilings);
    EACH (ceiling, ceilings.each)
        secrets = list_concat(secrets, ceiling->secrets);
    return secrets;
}

void secrets_load_without_grant(const Request *request, Redactor *redactor)
{
    Grant flagged = {.granted.secrets = list_concat(request->flags.secrets, (Entries){0})};
    EACH (secret, flagged.granted.secrets)
        secret->variable = secret->variable ? secret->variable : secret->text;
    flagged.secrets = list_concat(flagged.granted.secrets, secrets_of_ceilings(request->ceilings));
    *redactor = for_messages; /* a command that failed later has loaded the ceiling's too */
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

#include "monitor/secrets/stand_in.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/warning.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Clients tell kinds of key apart by these. */
static const char PREFIXES[] = "sk-ant-api03- sk-ant-oat01- sk-ant-admin01- sk-ant- sk-proj- "
                               "sk-svcacct- sk-or-v1- sk-live- sk-test- sk_live_ sk_test_ rk_live_ "
                               "rk_test_ github_pat_ glpat- AIza AKIA ASIA ya29.";

/* With a few bytes in common, a stream that happens to end in them need not be held back. */
static size_t kept_length(const char *value)
{
    enum { LONGEST_TAG = 4, FEW = 3 };
    Strings prefixes = text_split(PREFIXES, " ");
    size_t length = strlen(value), tag = strspn(value, LOWER), kept = MIN(FEW, length / 6);
    if (tag <= LONGEST_TAG && (value[tag] == '_' || value[tag] == '-') && tag < length / 4)
        kept = MAX(kept, tag + 1);
    EACH (prefix, prefixes)
        if (text_starts(value, *prefix) && strlen(*prefix) <= length / 2)
            kept = MAX(kept, strlen(*prefix));
    return kept;
}

static const char *alphabet_of(const char *text)
{
    bool is_hex = true;
    for (const char *at = text; *at; at++)
        is_hex &= !isalpha((unsigned char)*at) || isxdigit((unsigned char)*at);
    return text_format("%s%.*s%.*s", strpbrk(text, DIGITS) ? DIGITS : "",
                       strpbrk(text, LOWER) ? (is_hex ? 6 : 26) : 0, LOWER,
                       strpbrk(text, UPPER) ? (is_hex ? 6 : 26) : 0, UPPER);
}

/* Punctuation stays, so that both are equally long in a URL or in JSON too. A value that is mostly
 * something else would show through, and is replaced whole. */
static const char *make(const char *seed, const char *value)
{
    size_t kept = kept_length(value), length = strlen(value), plain = 0;
    for (size_t i = kept; i < length; i++)
        plain += isalnum((unsigned char)value[i]) != 0;
    bool is_whole = 2 * plain <= length - kept;
    const char *alphabet = is_whole ? DIGITS LOWER UPPER : alphabet_of(value + kept);
    char *made = text_copy(value, length);
    for (uint64_t state = text_hash(seed); length && text_equal(made, value);) {
        for (size_t i = kept; i < length; i++) {
            state = state * UINT64_C(6364136223846793005) + 1;
            if (is_whole || !(ispunct((unsigned char)value[i]) || value[i] == ' '))
                made[i] = alphabet[(state >> 33) % strlen(alphabet)];
        }
    }
    return made;
}

const char *stand_in_value(const HiddenSecret *secret)
{
    const char *value = getenv(secret->variable);
    size_t length = value ? strlen(value) : 0;
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    return length ? text_copy(value, length) : NULL;
}

const char *stand_in_of(HiddenSecrets secrets, const char *value)
{
    EACH (secret, secrets)
        if (stand_in_value(secret) && text_equal(stand_in_value(secret), value))
            return make(secret->variable, value);
    return NULL;
}

bool stand_in_check(const Grant *grant)
{
    HiddenSecrets secrets = hidden_secrets(grant);
    EACH (secret, secrets)
        for (const char *at = stand_in_value(secret); at && *at; at++)
            if (iscntrl((unsigned char)*at))
                return fail("the secret %s cannot be hidden: %s holds a line break or another "
                            "control character, which no header can carry",
                            secret->name, secret->variable);
    return true;
}

static int compare_lengths(const void *a, const void *b)
{
    size_t one = strlen(*(const char *const *)a), other = strlen(*(const char *const *)b);
    return (one > other) - (one < other);
}

/* The longest comes last, so that its stand-in stays whole if it holds another value. */
static Strings values_by_length(HiddenSecrets secrets)
{
    Strings values = {0};
    EACH (secret, secrets)
        if (stand_in_value(secret))
            PUSH(values, stand_in_value(secret));
    if (values.count)
        qsort((void *)values.at, values.count, sizeof *values.at, compare_lengths);
    return values;
}

Strings stand_in_apply(const Grant *grant, Strings texts)
{
    HiddenSecrets secrets = hidden_secrets(grant);
    Strings values = values_by_length(secrets), result = {0};
    if (!values.count)
        return texts;
    EACH (text, texts)
        PUSH(result, text_format("%s", *text));
    EACH (value, values) {
        const char *stand_in = stand_in_of(secrets, *value);
        size_t length = strlen(*value);
        for (size_t i = 0; i < result.count; i++)
            for (const char *at = texts.at[i]; (at = strstr(at, *value)); at += length)
                memcpy((char *)result.at[i] + (at - texts.at[i]), stand_in, length);
    }
    return result;
}

Strings stand_in_apply_to_environment(const Grant *grant, Strings environment)
{
    HiddenSecrets secrets = hidden_secrets(grant);
    Strings result = stand_in_apply(grant, environment);
    for (size_t i = 0; secrets.count && i < result.count; i++) {
        const char *name = text_copy(result.at[i], strcspn(result.at[i], "="));
        bool is_expected = text_equal(result.at[i], environment.at[i]);
        EACH (secret, secrets)
            is_expected |= text_equal(secret->variable, name);
        if (!is_expected)
            warning("%s holds a hidden secret's value, so the command gets the stand-in there too",
                    name);
    }
    return result;
}

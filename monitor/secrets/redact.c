#include "monitor/secrets/redact.h"

#include <ctype.h>
#include <sys/param.h>
#include <sys/types.h>

#include "base/path.h"

/* A match is a length, or one of these. */
enum { NO_MATCH = 0, NEEDS_MORE = -1 };
/* Anything shorter could be ordinary text. */
enum { SHORTEST_HOST_PART = 12, SHORTEST_SPLIT_VALUE = 16 };

_Static_assert((int)SECRET_MIN_LENGTH >= SIEVE_WINDOW, "every needle fills the sieve's window");

#define LABEL_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

static ssize_t match_spelling(const Spelling *spelling, const char *at, const char *end)
{
    ssize_t size = 0;
    for (; spelling->text[size]; size++) {
        if (at + size == end)
            return NEEDS_MORE;
        if ((spelling->ignores_case ? (char)tolower((unsigned char)at[size]) : at[size]) !=
            spelling->text[size])
            return NO_MATCH;
    }
    return size;
}

/* base64 tools break their lines. */
static const char *skip_line_break(const char *at, const char *end)
{
    at += at < end && *at == '\r';
    return at + (at < end && *at == '\n');
}

typedef struct {
    const Needle *needle;
    const char *start, *end;
    bool is_last;
    unsigned forks_left; /* a needle full of % or \ could otherwise be tried in very many ways */
} Matching;

/* Past what may come between two bytes of the needle. The sieve counts on no dot in its prefix. */
static const char *skip_break(const Matching *matching, const char *next, const char *at)
{
    if (matching->needle->is_base64 && at > matching->start)
        return skip_line_break(at, matching->end);
    return at + (matching->needle->spans_labels && at - matching->start >= SIEVE_PREFIX &&
                 at < matching->end && *at == '.' && *next != '.');
}

static ssize_t match_from(Matching *matching, const char *next, const char *at)
{
    while (*next) {
        Spelling spellings[MAX_SPELLINGS];
        at = skip_break(matching, next, at);
        if (at == matching->end)
            return matching->is_last ? NO_MATCH : NEEDS_MORE;
        size_t count = spellings_of(matching->needle, next, *at, spellings), covered = 0;
        ssize_t taken = NO_MATCH;
        for (size_t i = 0; i < count; i++) {
            ssize_t size = match_spelling(&spellings[i], at, matching->end);
            if (size == NEEDS_MORE && !matching->is_last)
                return NEEDS_MORE;
            if (size <= 0)
                continue;
            if (taken && matching->forks_left > 0) {
                matching->forks_left--;
                ssize_t whole = match_from(matching, next + covered, at + taken);
                if (whole != NO_MATCH)
                    return whole;
            }
            taken = size;
            covered = spellings[i].covers;
        }
        if (!taken)
            return NO_MATCH;
        next += covered;
        at += taken;
    }
    return at - matching->start;
}

/* The longest match at `at`. */
static ssize_t match_any(const Redactor *redactor, const char *at, const char *end, bool is_last,
                         const Needle **found)
{
    ssize_t longest = NO_MATCH;
    bool is_plain = !strchr(SPELLING_OPENERS, *at);
    EACH (needle, redactor->needles) {
        if (is_plain && *needle->text != *at)
            continue;
        ssize_t size = match_from(&(Matching){needle, at, end, is_last, 1024}, needle->text, at);
        if (size == NEEDS_MORE)
            return NEEDS_MORE;
        if (size > longest) {
            longest = size;
            *found = needle;
        }
    }
    return longest;
}

/* Returns how many bytes were dealt with. */
static size_t redact_span(const Redactor *redactor, const char *start, size_t length, bool is_last,
                          Buffer *out)
{
    const char *end = start + length, *copied = start, *at = redactor->sieve ? start : end;
    while (at < end && (at = sieve_next(redactor->sieve, at, end)) < end) {
        const Needle *needle = NULL;
        ssize_t size = match_any(redactor, at, end, is_last, &needle);
        if (size == NEEDS_MORE)
            break;
        if (size > 0) {
            buffer_add(out, copied, (size_t)(at - copied));
            buffer_add_text(out, needle->label);
            copied = at + size;
        }
        at += MAX(size, 1);
    }
    buffer_add(out, copied, (size_t)(at - copied));
    return (size_t)(at - start);
}

void redact_piece(const Redactor *redactor, Buffer *held, const char *bytes, size_t length,
                  bool is_last, Buffer *out)
{
    if (held->length) {
        buffer_add(held, bytes, length);
        buffer_drop_front(held, redact_span(redactor, held->data, held->length, is_last, out));
    } else {
        size_t done = redact_span(redactor, bytes, length, is_last, out);
        buffer_add(held, bytes + done, length - done);
    }
}

/* Most forms of a value are alike. Its needles are the last ones, and share one label. */
static void add_needle(Redactor *redactor, Needle needle)
{
    for (size_t i = redactor->needles.count; i-- > 0;) {
        const Needle *known = &redactor->needles.at[i];
        if (known->label != needle.label)
            break;
        if (text_equal(known->text, needle.text) && known->is_base64 == needle.is_base64)
            return;
    }
    PUSH(redactor->needles, needle);
    sieve_add(redactor->sieve, &needle);
}

/* The base64 digits of `value` when `shift` other bytes come before it. Unless it `ends` the data,
 * digits that also depend on its neighbours are left out. */
static const char *base64_of(const char *value, size_t shift, bool ends)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t bits = 8 * strlen(value), first = (6 - 8 * shift % 6) % 6;
    Buffer encoded = {0};
    for (size_t bit = first; ends ? bit < bits : bit + 6 <= bits; bit += 6) {
        unsigned window =
            (unsigned)(unsigned char)value[bit / 8] << 8 | (unsigned char)value[bit / 8 + 1];
        buffer_add(&encoded, &digits[window >> (10 - bit % 8) & 63], 1);
    }
    while (ends && encoded.length % 4)
        buffer_add_text(&encoded, "=");
    return buffer_keep(&encoded);
}

static const char *lower_case(const char *value)
{
    char *lower = text_copy(value, strlen(value));
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return lower;
}

static const char *with_quotes_as(const char *value, const char *quote)
{
    Buffer quoted = {0};
    for (; *value; value++)
        buffer_add(&quoted, *value == '\'' ? quote : value, *value == '\'' ? strlen(quote) : 1);
    return buffer_keep(&quoted);
}

/* GNU tools print a name as 'a'$'\n''b'. Beyond ASCII, the locale decides what is printable. */
static const char *with_unprintables_apart(const char *value, unsigned last_printable)
{
    Buffer quoted = {0};
    bool was_printable = true;
    for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++) {
        bool is_printable = *byte >= ' ' && *byte <= last_printable;
        if (quoted.length && is_printable != was_printable)
            buffer_add_text(&quoted, is_printable ? "''" : "'$'");
        buffer_add(&quoted, byte, 1);
        was_printable = is_printable;
    }
    return buffer_keep(&quoted);
}

/* What is left of the value as the host of http://VALUE, if that is one long label. */
static const char *host_part(const char *value)
{
    char *authority = text_copy(value, strcspn(value, "/?#"));
    char *host = strrchr(authority, '@') ? strrchr(authority, '@') + 1 : authority;
    size_t length = strcspn(host, ":");
    return length >= SHORTEST_HOST_PART && strspn(host, LABEL_BYTES) == length
               ? text_copy(host, length)
               : value;
}

/* What becomes of a value in a name, before it is shown. Most forms are the value itself. */
static void add_forms(Redactor *redactor, const char *label, const char *value)
{
    AUTO_JSON *mended = json_text(value);
    const char *for_shell = with_quotes_as(value, "'\\''");
    const char *forms[] = {
        value,
        lower_case(value),
        host_part(value),
        lower_case(host_part(value)),
        text_join(path_components(value), "/"),
        for_shell,
        with_unprintables_apart(for_shell, '~'),
        with_unprintables_apart(for_shell, UINT8_MAX),
        with_quotes_as(value, "''"), /* for YAML */
        text_format("%s", mended->valuestring),
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        size_t length = strlen(forms[i]);
        bool may_split =
            length >= SHORTEST_SPLIT_VALUE && strspn(forms[i], LABEL_BYTES ".") == length;
        if (length >= SECRET_MIN_LENGTH)
            add_needle(redactor, (Needle){forms[i], label, .spans_labels = may_split});
    }
}

void redactor_add(Redactor *redactor, const char *name, const char *value)
{
    const char *label = text_format("[redacted:%s]", name);
    if (!redactor->sieve)
        redactor->sieve = arena_alloc(sizeof *redactor->sieve);
    add_forms(redactor, label, value);
    add_needle(redactor, (Needle){base64_of(value, 0, true), label, true});
    for (size_t shift = 0; shift < 3; shift++)
        add_needle(redactor, (Needle){base64_of(value, shift, false), label, true});
}

const char *redact_text(const Redactor *redactor, const char *text)
{
    Buffer out = {0};
    redact_span(redactor, text, strlen(text), true, &out);
    return buffer_keep(&out);
}

/* Programs act on these, so a secret that happens to be "running" must not change them. */
static bool holds_own_words(const cJSON *field)
{
    static const char *const names[] = {"status", "job",   "approval",  "isolation", "unenforced",
                                        "limits", "allow", "operation", "key",       "syscalls"};
    for (size_t i = 0; field->string && i < COUNT(names); i++)
        if (text_equal(field->string, names[i]))
            return true;
    return false;
}

void redact_json(const Redactor *redactor, cJSON *json)
{
    if (!redactor->needles.count || holds_own_words(json))
        return;
    if (cJSON_IsString(json))
        must_have(cJSON_SetValuestring(json, redact_text(redactor, json->valuestring)));
    for (cJSON *child = json->child; child; child = child->next)
        redact_json(redactor, child);
}

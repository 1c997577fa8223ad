#include "policy/keys/amounts.h"

#include <inttypes.h>
#include <strings.h>

typedef struct {
    const char *names; /* the first is used for display */
    int64_t scale;
} Unit;

/* Largest first. The unit named "-" also applies to a bare number. */
static const Unit time_units[] = {
    {"d day days", 86400000},
    {"h hr hour hours", 3600000},
    {"m min mins minute minutes", 60000},
    {"s - sec secs second seconds", 1000},
    {"ms", 1},
    {0},
};
static const Unit size_units[] = {
    {"TiB t tb ti", INT64_C(1) << 40}, {"GiB g gb gi", 1 << 30}, {"MiB m mb mi", 1 << 20},
    {"KiB k kb ki", 1 << 10},          {"B - bytes", 1},         {0},
};
static const Unit count_units[] = {{"-", 1}, {0}};

static int64_t scale_of(const Unit *units, const char *suffix)
{
    for (; units->names; units++) {
        Strings names = text_split(units->names, " ");
        EACH (name, names)
            if (strcasecmp(*name, *suffix ? suffix : "-") == 0 && !text_equal(suffix, "-"))
                return units->scale;
    }
    return 0;
}

/* Zero is a valid amount here; keys refuse it. */
static bool parse_amount(const Unit *units, const char *text, int64_t *value)
{
    static const double largest = 1e15; /* exact as a JSON number */
    if (strcasecmp(text, "none") == 0) {
        *value = NO_LIMIT;
        return true;
    }
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text_copy(text, digits), &end);
    double scaled = number * (double)scale_of(units, text + digits + strspn(text + digits, " "));
    if (digits == 0 || *end || scaled > largest || (number > 0 && scaled < 1) ||
        (number == 0 && text[digits] && !scale_of(units, text + digits)))
        return false;
    *value = (int64_t)(scaled + 0.5);
    return true;
}

static const char *show_amount(const Unit *units, int64_t value)
{
    if (value == NO_LIMIT)
        return "none";
    while (value % units->scale != 0 || (value == 0 && units[1].names))
        units++;
    const char *name = text_split(units->names, " ").at[0];
    return text_format("%" PRId64 "%s", value / units->scale, *name == '-' ? "" : name);
}

bool duration_parse(const char *text, int64_t *milliseconds)
{
    return parse_amount(time_units, text, milliseconds);
}

const char *duration_show(int64_t milliseconds)
{
    bool is_short = milliseconds < 120000 && milliseconds % 1000 == 0;
    return is_short ? text_format("%" PRId64 "s", milliseconds / 1000)
                    : show_amount(time_units, milliseconds);
}

bool size_parse(const char *text, int64_t *bytes)
{
    return parse_amount(size_units, text, bytes);
}

const char *size_show(int64_t bytes)
{
    return show_amount(size_units, bytes);
}

static bool read_duration(const Key *, const char *text, int64_t *value)
{
    return duration_parse(text, value) && *value > 0;
}

static bool read_size(const Key *key, const char *text, int64_t *value)
{
    return size_parse(text, value) &&
           (*value >= key->least || fail("the least is %s", size_show(key->least)));
}

static bool read_count(const Key *, const char *text, int64_t *value)
{
    return !strchr(text, '.') && parse_amount(count_units, text, value) && *value > 0;
}

static bool read_choice(const Key *key, const char *text, int64_t *value)
{
    bool boolean;
    if (text_to_boolean(text, &boolean) && !boolean)
        text = "off"; /* YAML tools rewrite a bare off as false */
    for (*value = 0; key->choices[*value]; ++*value)
        if (strcasecmp(text, key->choices[*value]) == 0)
            return true;
    return false;
}

static bool read_boolean(const Key *, const char *text, int64_t *value)
{
    bool boolean = false, is_boolean = text_to_boolean(text, &boolean);
    *value = boolean;
    return is_boolean;
}

static const char *show_duration(const Key *, int64_t value)
{
    return duration_show(value);
}

static const char *show_size(const Key *, int64_t value)
{
    return size_show(value);
}

static const char *show_count(const Key *, int64_t value)
{
    return show_amount(count_units, value);
}

static const char *show_choice(const Key *key, int64_t value)
{
    return key->choices ? key->choices[value] : value ? "true" : "false";
}

static cJSON *amount_json(const Key *key, const Policy *policy)
{
    int64_t value = key_number(key, policy);
    double per_unit = key->kind == &kind_duration ? 1000 : 1;
    return value == NO_LIMIT ? cJSON_CreateNull() : cJSON_CreateNumber((double)value / per_unit);
}

static cJSON *choice_json(const Key *key, const Policy *policy)
{
    return json_text(show_choice(key, key_number(key, policy)));
}

const Kind kind_duration = {
    .forms = "seconds above zero, a time such as 90s, 5m or 2h, or none",
    .number = read_duration,
    .show_number = show_duration,
    .json = amount_json,
};
const Kind kind_size = {
    .forms = "bytes, a size such as 64k, 512m or 2g, or none",
    .number = read_size,
    .show_number = show_size,
    .json = amount_json,
};
const Kind kind_count = {
    .forms = "a whole number above zero, or none",
    .number = read_count,
    .show_number = show_count,
    .json = amount_json,
};
const Kind kind_choice = {.number = read_choice, .show_number = show_choice, .json = choice_json};
const Kind kind_boolean = {
    .forms = "true or false",
    .number = read_boolean,
    .show_number = show_choice,
};

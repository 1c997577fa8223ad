#include "policy/keys/secrets.h"

#include <ctype.h>

#include "policy/keys/http.h"
#include "policy/keys/lists.h"
#include "policy/keys/names.h"
#include "policy/keys/rules.h"

/* Said twice, a secret goes to the hosts of both. */
static bool add_hidden(Entry secret, const char *written, Entries *list)
{
    Strings hosts = text_split(written, ",");
    EACH (host, hosts)
        if (!site_parse(*host, &(Site){0}))
            return false;
    if (!hosts.count)
        return fail("a host must follow the @");
    EACH (twin, *list) {
        if (!twin->hosts || !text_equal(twin->text, secret.text))
            continue;
        EACH (host, *twin->hosts)
            if (!strings_have(hosts, *host))
                PUSH(hosts, *host);
        twin->hosts = strings_keep(hosts);
    }
    secret.hosts = strings_keep(hosts);
    PUSH(*list, secret);
    return true;
}

/* NAME or NAME=VARIABLE, then perhaps @HOST,HOST. A bare name is bound to the ceiling's variable
 * later. */
static bool read_secret(const Key *key, const char *whole, Entries *list)
{
    const char *at = strchrnul(whole, '@'), *text = text_copy(whole, (size_t)(at - whole));
    size_t length = strcspn(text, "=");
    const char *variable = text[length] ? text + length + 1 : NULL;
    if (!is_name(text, length, "-") || (variable && !is_name(variable, strlen(variable), "")))
        return false;
    const char *name = text_copy(text, length);
    Entry secret = {.text = name, .spelled = name, .key = key, .variable = variable};
    if (*at)
        return add_hidden(secret, at + 1, list);
    PUSH(*list, secret);
    return true;
}

/* The value is not shown: it may be the secret itself, put here by mistake. */
static bool read_env(const Node *value, Entry *secret)
{
    secret->variable = value->text;
    return (value->type == NODE_SCALAR && is_name(value->text, strlen(value->text), "")) ||
           fail_at(value, "secrets: %s must map to the name of an environment variable",
                   secret->text);
}

static bool read_skills(const Node *value, Entry *secret)
{
    static const Key key = {.name = "skills", .kind = &kind_paths};
    Entries folders = {0};
    if (!list_read(&key, value, &folders))
        return false;
    secret->skills = strings_keep(list_texts(folders));
    return true;
}

static bool read_site(const Key *, const char *text, Entries *list)
{
    PUSH(*list, (Entry){.text = text});
    return site_parse(text, &(Site){0});
}

static bool read_header(const Key *, const char *text, Entries *list)
{
    char *name = text_format("%s", text);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    PUSH(*list, (Entry){.text = name});
    return http_is_token(name);
}

static bool read_hosts(const Node *value, Entry *secret)
{
    static const Kind kind = {.forms = "hosts such as [api.example.com]", .item = read_site};
    Entries hosts = {0};
    if (!list_read(&(Key){.name = "hosts", .kind = &kind}, value, &hosts))
        return false;
    secret->hosts = strings_keep(list_texts(hosts));
    return true;
}

static bool read_headers(const Node *value, Entry *secret)
{
    static const Kind kind = {.forms = "names of headers, such as [X-Token]", .item = read_header};
    Entries headers = {0};
    if (!list_read(&(Key){.name = "headers", .kind = &kind}, value, &headers))
        return false;
    secret->headers = strings_keep(list_texts(headers));
    return true;
}

/* The members of a secret's mapping form. */
static const struct {
    const char *name;
    bool (*read)(const Node *value, Entry *secret);
} fields[] = {
    {"env", read_env},
    {"skills", read_skills},
    {"hosts", read_hosts},
    {"headers", read_headers},
};

static bool read_field(const Node *member, Entry *secret)
{
    Strings known = {0};
    for (size_t i = 0; i < COUNT(fields); i++) {
        if (text_equal(member->name, fields[i].name))
            return fields[i].read(member, secret);
        PUSH(known, fields[i].name);
    }
    return fail_at(member, "secrets: %s: %s: unknown key; the keys are %s", secret->text,
                   member->name, text_join(known, ", "));
}

static bool read_mapping(const Node *map, Entry *secret)
{
    const Node *only;
    EACH (member, map->items)
        if (!node_only_member(map, member->name, &only) || !read_field(member, secret))
            return false;
    if (secret->headers && !secret->hosts)
        return fail_at(map, "secrets: %s has `headers`, so it needs `hosts` too", secret->text);
    return secret->variable ||
           fail_at(map, "secrets: %s lacks `env`, the name of its variable", secret->text);
}

static bool read_secrets(const Key *key, const Node *value, Entries *list)
{
    if (value->type != NODE_MAP)
        return list_read(key, value, list);
    if (value->items.count > LIST_MAX_ITEMS)
        return fail_at(value, "secrets: more than the limit of %d items", LIST_MAX_ITEMS);
    EACH (member, value->items) {
        if (list_has(*list, member->name))
            return fail_at(member, "secrets: %s is given twice; keep one", member->name);
        Entry secret = {.text = member->name, .spelled = member->name, .key = key};
        if (!is_name(member->name, strlen(member->name), "-"))
            return fail_at(member, "secrets: a name has only letters, digits, _ and -");
        if (!(member->type == NODE_MAP ? read_mapping : read_env)(member, &secret))
            return false;
        PUSH(*list, secret);
    }
    return true;
}

static bool covers_secret(const Entry *wide, const Entry *narrow)
{
    return covers_same(wide, narrow) && text_equal(wide->variable ? wide->variable : "",
                                                   narrow->variable ? narrow->variable : "");
}

const Kind kind_secrets = {
    .forms = "names such as [github]; in a ceiling, a map such as {github: GITHUB_TOKEN}",
    .item = read_secret,
    .node = read_secrets,
    .intersect = intersect_nested,
    .covers = covers_secret,
    .prefix = prefix_is_text,
};

#include "policy/keys/secrets.h"

#include "policy/keys/lists.h"
#include "policy/keys/names.h"
#include "policy/keys/rules.h"

/* NAME or NAME=VARIABLE. A bare name is bound to the ceiling's variable later. */
static bool read_secret(const Key *key, const char *text, Entries *list)
{
    size_t length = strcspn(text, "=");
    const char *variable = text[length] ? text + length + 1 : NULL;
    if (!is_name(text, length, "-") || (variable && !is_name(variable, strlen(variable), "")))
        return false;
    const char *name = text_copy(text, length);
    PUSH(*list, (Entry){.text = name, .spelled = name, .key = key, .variable = variable});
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
    Strings *written = arena_alloc(sizeof *written);
    *written = list_texts(folders);
    secret->skills = written;
    return true;
}

/* The members of a secret's mapping form. */
static const struct {
    const char *name;
    bool (*read)(const Node *value, Entry *secret);
} fields[] = {
    {"env", read_env},
    {"skills", read_skills},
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

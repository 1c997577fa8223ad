#include "policy/sources/sections.h"

#include "base/warning.h"
#include "policy/keys/table.h"
#include "policy/sources/shared_yaml.h"
#include "policy/yaml/merge.h"

static const char *named_environment(void)
{
    const char *names[] = {getenv("RAILS_ENV"), getenv("RACK_ENV")};
    for (size_t i = 0; i < COUNT(names); i++)
        if (names[i] && *names[i])
            return names[i];
    return NULL;
}

/* As Rails chooses it. */
static const char *environment_name(void)
{
    return named_environment() ? named_environment() : "development";
}

static bool is_sandbox_key(const char *parent, const char *key)
{
    return text_equal(key, "sandbox") || text_equal(key, "<<") ||
           (parent ? text_equal(parent, "sandbox") : text_equal(key, environment_name()));
}

static bool is_top_sandbox_key(const char *parent, const char *key)
{
    return parent || text_equal(key, "sandbox");
}

static bool has_top_sandbox(const char *text)
{
    return text_starts(text, "sandbox:") || strstr(text, "\nsandbox:");
}

/* Then no section has one, and none has to be readable. */
static bool has_only_top_sandbox(const char *text)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, "sandbox")); at++)
        count += at[strlen("sandbox") + strspn(at + strlen("sandbox"), "\"' \t")] == ':';
    return count == 1 && has_top_sandbox(text);
}

/* A ceiling of its own may have an alias or a secret named sandbox. */
static bool has_sandbox(const Node *root)
{
    Strings ours = key_names(SIDE_CEILING);
    bool has_section = false, has_key = node_member(root, "extends");
    EACH (member, root->items) {
        has_key |= member->name && strings_have(ours, member->name);
        has_section |= member->name && node_member(member, "sandbox");
    }
    return node_member(root, "sandbox") || (has_section && !has_key);
}

static bool parse(const char *text, const char *origin, Node *root)
{
    Node written;
    KeyFilter *is_ours = has_only_top_sandbox(text) ? is_top_sandbox_key : is_sandbox_key;
    if (strstr(text, "sandbox:") && shared_yaml_parse(text, origin, 1, is_ours, &written)) {
        *root = node_with_merges(&written, "sandbox");
        if (has_sandbox(root))
            return true;
    } else if (has_top_sandbox(text) && !strstr(text, ": &")) {
        return false; /* with anchors, the whole file's error is the cause: they were passed over */
    }
    if (!node_parse(text, origin, 1, &written))
        return false;
    *root = node_with_merges(&written, NULL);
    return true;
}

static bool is_disabled(const Node *sandbox)
{
    const Node *enabled = node_member(sandbox, "enabled");
    bool value = true;
    return enabled && enabled->type == NODE_SCALAR && text_to_boolean(enabled->text, &value) &&
           !value;
}

static bool choose_sandbox(Node *keys)
{
    const Node *top, *own = NULL;
    if (!node_only_member(keys, "sandbox", &top))
        return false;
    EACH (section, keys->items)
        if (text_equal(section->name, environment_name()) && node_member(section, "sandbox") &&
            !(node_only_member(keys, section->name, &own) &&
              node_only_member(section, "sandbox", &own)))
            return false;
    if (!top && !own)
        return fail_at(keys,
                       "there is no sandbox: for the environment \"%s\"; set RAILS_ENV, or "
                       "add one there or at the top level",
                       environment_name());
    /* Such a file confined every run in the first release. */
    if (top && own && !named_environment() && is_disabled(own) && !is_disabled(top))
        warning("%s:%zu: the development section turns confinement off, and applies because "
                "RAILS_ENV is not set",
                own->file, own->line);
    *keys = !top ? *own : !own ? *top : node_overlay(top, own);
    return true;
}

bool sections_find_keys(const char *text, const char *origin, Node *keys, bool *is_shared)
{
    if (!parse(text, origin, keys))
        return false;
    *is_shared = has_sandbox(keys);
    if (*is_shared && !choose_sandbox(keys))
        return false;
    return !node_is_null(keys) ||
           fail_at(keys, "the ceiling is empty; for the usual one, write \"extends: default\"");
}

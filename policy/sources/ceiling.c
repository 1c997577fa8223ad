#include "policy/sources/ceiling.h"

#include <errno.h>
#include <unistd.h>

#include "base/warning.h"
#include "policy/sources/builtin.h"
#include "policy/sources/sections.h"
#include "policy/yaml/source.h"

enum { SHARED_FILE_TIMEOUT_MS = 60000 }; /* RobotLab's default under sandbox: */

Strings ceiling_profile_names(void)
{
    Strings names = {0};
    for (const Builtin *builtin = builtins; builtin->name; builtin++)
        if (path_within(builtin->name, "ceilings") && *path_name(builtin->name) != '_')
            PUSH(names, text_split(path_name(builtin->name), ".").at[0]);
    return names;
}

static const char *profile_text(const char *name)
{
    const char *text = builtin_text(text_format("ceilings/%s.yml", name));
    if (!text)
        fail("there is no profile \"%s\"; the profiles are %s (for a file, write ./%s)", name,
             text_join(ceiling_profile_names(), ", "), name);
    return text;
}

/* Replaces `extends` by those of the profile's keys that the map does not have itself. */
static bool apply_extends(Node *map)
{
    const Node *extends;
    if (!node_only_member(map, "extends", &extends))
        return false;
    if (!extends)
        return true;
    const char *name = extends->text ? extends->text : "", *text = profile_text(name);
    Node merged = *map, profile;
    if (!text || !node_parse(text, name, 1, &profile) || !apply_extends(&profile))
        return fail_in("%s:%zu: extends", extends->file, extends->line);
    memset(&merged.items, 0, sizeof merged.items);
    EACH (member, profile.items)
        if (!node_member(map, member->name))
            PUSH(merged.items, *member);
    EACH (member, map->items)
        if (member != extends)
            PUSH(merged.items, *member);
    *map = merged;
    return true;
}

static bool is_stated(const Policy *ceiling, const char *key)
{
    return key_is_stated(key_named(key), ceiling);
}

static bool check_together(const Policy *ceiling, const Node *keys)
{
    if (is_stated(ceiling, "enabled") && is_stated(ceiling, "mode") &&
        ceiling->enabled == (ceiling->mode == MODE_OFF))
        return fail_at(node_member(keys, "enabled"), "enabled: contradicts mode; keep one of them");
    EACH (secret, ceiling->secrets)
        if (!secret->variable)
            return fail_at(node_member(keys, "secrets"),
                           "secrets: a ceiling maps each name to a variable, as {%s: VARIABLE}",
                           secret->text);
    EACH (place, ceiling->workspace_at)
        if (*place->text != '/' || text_equal(path_normalise(place->text), "/"))
            return fail_at(node_member(keys, "workspace_at"),
                           "workspace_at: expected an absolute folder other than /, such as /work");
    return true;
}

bool ceiling_parse(const char *text, const char *origin, Policy *ceiling)
{
    Node keys;
    bool is_shared;
    *ceiling = policy_empty(origin);
    if (!sections_find_keys(text, origin, &keys, &is_shared) || !apply_extends(&keys) ||
        !policy_read(ceiling, SIDE_CEILING, &keys) || !check_together(ceiling, &keys))
        return false;
    if (!ceiling->enabled)
        ceiling->mode = MODE_OFF;
    if (is_shared && !is_stated(ceiling, "timeout"))
        ceiling->timeout_ms = SHARED_FILE_TIMEOUT_MS;
    return is_stated(ceiling, "fs_read") || is_stated(ceiling, "fs") ||
           policy_set(ceiling, key_named("fs_read"), ".");
}

static bool names_file(const char *name)
{
    return strchr(name, '/') || text_ends(name, ".yml") || text_ends(name, ".yaml") ||
           text_ends(name, ".json");
}

static bool load_one(const char *name, const Places *places, Ceilings *ceilings)
{
    bool is_file = names_file(name);
    if (is_file && *name == '~')
        name = places_expand(places, name);
    const char *text = is_file ? source_read(name) : profile_text(name);
    Policy ceiling;
    if (!text)
        return fail_in("ceiling");
    if (!ceiling_parse(text, is_file ? name : text_format("profile %s", name), &ceiling))
        return false;
    PUSH(ceilings->each, ceiling);
    EACH (folder, ceiling.trusted)
        PUSH(ceilings->trusted, folder->spelled);
    if (is_file)
        PUSH(ceilings->files, name);
    return true;
}

/* A file that is there but cannot be read is an error: the default might be wider. */
static const char *ambient_ceiling(const Places *places)
{
    const char *named = getenv("CORDON_CEILING"), *file = path_join(places->config, "ceiling.yml");
    struct stat info;
    if (named && *named)
        return named;
    bool is_there =
        may_exist(places->lookups, file) || (errno == EACCES && lstat(places->config, &info) == 0);
    const char *slip = path_join(places->config, "ceiling.yaml");
    if (!is_there && access(slip, F_OK) == 0)
        warning("%s is not read, so no ceiling of yours applies; rename it to ceiling.yml", slip);
    return is_there ? file : NULL;
}

bool ceilings_load(Strings named, const Places *places, Ceilings *ceilings)
{
    const char *ambient = named.count ? NULL : ambient_ceiling(places);
    *ceilings = (Ceilings){.was_chosen = named.count || ambient};
    /* It does not apply now, but a later run without --ceiling will read it. */
    const char *overridden = named.count ? getenv("CORDON_CEILING") : NULL;
    if (overridden && names_file(overridden))
        PUSH(ceilings->files, *overridden == '~' ? places_expand(places, overridden) : overridden);
    EACH (name, named)
        if (!load_one(*name, places, ceilings))
            return false;
    return named.count || load_one(ambient ? ambient : "default", places, ceilings);
}

bool ceilings_start_from(const char *profile, const Places *places, Ceilings *ceilings)
{
    Ceilings loaded = *ceilings;
    memset(&ceilings->each, 0, sizeof ceilings->each);
    if (!load_one(profile, places, ceilings))
        return fail_in("--profile");
    for (size_t i = 0; loaded.was_chosen && i < loaded.each.count; i++)
        PUSH(ceilings->each, loaded.each.at[i]);
    return true;
}

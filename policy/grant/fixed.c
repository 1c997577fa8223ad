#include "policy/grant/fixed.h"

#include <inttypes.h>

#include "policy/grant/drops.h"
#include "policy/keys/lists.h"

_Static_assert(sizeof(Entry) == 104,
               "a new field of Entry must be stored by entry_json and read by "
               "read_entry, or a session would forget what it restricts");

static void *field_of(Policy *policy, const Key *key)
{
    return (char *)policy + key->field;
}

FixedGrant fixed_from_grant(const Grant *grant, const char *origin)
{
    FixedGrant fixed = {grant->allowed, .links = grant->links, .secrets = grant->secrets};
    EACH_KEY (key) {
        if (key->sides != SIDE_BOTH || key->is_shorthand)
            continue;
        if (key->kind->number)
            *(int64_t *)field_of(&fixed.policy, key) = key_number(key, &grant->granted);
        else
            *(Entries *)field_of(&fixed.policy, key) = key_list(key, &grant->granted);
    }
    fixed.policy.origin = origin;
    fixed.policy.trusted = (Entries){0}; /* nothing in a session runs unconfined */
    fixed.policy.isolation = ISOLATION_NAMESPACES;
    EACH (file, grant->ceilings.files)
        PUSH(fixed.files, path_join(resolve_from_here(".").real, *file));
    EACH (folder, grant->ceilings.trusted)
        PUSH(fixed.trusted, places_expand(&grant->places, *folder));
    return fixed;
}

/* Byte for byte, UTF-8 or not. */
static void set_text(cJSON *json, const char *name, const char *text)
{
    if (text)
        json_set(json, name, cJSON_CreateString(text));
}

static void set_texts(cJSON *json, const char *name, const Strings *texts)
{
    if (!texts)
        return;
    cJSON *list = json_set(json, name, cJSON_CreateArray());
    EACH (text, *texts)
        json_append(list, cJSON_CreateString(*text));
}

static cJSON *entry_json(const Entry *entry)
{
    cJSON *json = must_have(cJSON_CreateObject());
    set_text(json, "text", entry->text);
    set_text(json, "spelled", entry->spelled);
    set_text(json, "key", entry->key ? entry->key->name : NULL);
    set_text(json, "variable", entry->variable);
    json_set(json, "ops", cJSON_CreateNumber(entry->ops));
    json_set(json, "port", cJSON_CreateNumber(entry->port));
    json_set(json, "is_file", cJSON_CreateBool(entry->is_file));
    set_texts(json, "words", &entry->words);
    set_texts(json, "skills", entry->skills);
    set_texts(json, "hosts", entry->hosts);
    set_texts(json, "headers", entry->headers);
    return json;
}

static const Strings *read_optional_texts(const cJSON *json, const char *name)
{
    return cJSON_HasObjectItem(json, name) ? strings_keep(json_get_strings(json, name)) : NULL;
}

static Entry read_entry(const cJSON *json)
{
    const char *key = json_get_text(json, "key");
    return (Entry){
        .text = json_get_text(json, "text"),
        .spelled = json_get_text(json, "spelled"),
        .key = key ? key_named(key) : NULL,
        .variable = json_get_text(json, "variable"),
        .ops = (unsigned)json_get_number(json, "ops", 0),
        .port = (unsigned)json_get_number(json, "port", 0),
        .is_file = cJSON_IsTrue(cJSON_GetObjectItem(json, "is_file")),
        .words = json_get_strings(json, "words"),
        .skills = read_optional_texts(json, "skills"),
        .hosts = read_optional_texts(json, "hosts"),
        .headers = read_optional_texts(json, "headers"),
    };
}

static cJSON *entries_json(Entries entries)
{
    cJSON *list = must_have(cJSON_CreateArray());
    EACH (entry, entries)
        json_append(list, entry_json(entry));
    return list;
}

static bool read_entries(const cJSON *list, Entries *entries)
{
    if (!cJSON_IsArray(list))
        return false;
    *entries = (Entries){0};
    for (const cJSON *item = list->child; item; item = item->next) {
        PUSH(*entries, read_entry(item));
        if (!entries->at[entries->count - 1].text)
            return false;
    }
    return true;
}

cJSON *fixed_json(const FixedGrant *fixed)
{
    cJSON *json = must_have(cJSON_CreateObject());
    cJSON *keys = json_set(json, "keys", cJSON_CreateObject());
    cJSON *links = json_set(json, "links", cJSON_CreateArray());
    Strings stated = {0};
    EACH_KEY (key) {
        if (key_is_stated(key, &fixed->policy))
            PUSH(stated, key->name);
        json_set(keys, key->name,
                 key->kind->number
                     ? json_text(text_format("%" PRId64, key_number(key, &fixed->policy)))
                     : entries_json(key_list(key, &fixed->policy)));
    }
    EACH (link, fixed->links) {
        cJSON *item = json_append(links, cJSON_CreateObject());
        set_text(item, "path", link->path);
        set_text(item, "target", link->target);
        set_text(item, "leads_to", link->leads_to);
    }
    set_texts(json, "stated", &stated);
    set_texts(json, "files", &fixed->files);
    set_texts(json, "trusted", &fixed->trusted);
    json_set(json, "secrets", entries_json(fixed->secrets));
    return json;
}

static bool read_key(const cJSON *value, Strings stated, Policy *policy)
{
    const Key *key = key_named(value->string);
    char *number = cJSON_GetStringValue(value);
    if (!key)
        return false;
    if (strings_have(stated, key->name))
        policy->stated |= UINT64_C(1) << (key - policy_keys);
    if (!key->kind->number)
        return read_entries(value, field_of(policy, key));
    if (number)
        *(int64_t *)field_of(policy, key) = strtoll(number, &number, 10);
    return number && !*number;
}

bool fixed_read(const cJSON *json, const char *origin, FixedGrant *fixed)
{
    const cJSON *keys = cJSON_GetObjectItem(json, "keys");
    const cJSON *links = cJSON_GetObjectItem(json, "links");
    Strings stated = json_get_strings(json, "stated");
    *fixed = (FixedGrant){policy_empty(origin), json_get_strings(json, "files"),
                          json_get_strings(json, "trusted")};
    if (!cJSON_IsObject(keys) || !cJSON_IsArray(links))
        return false;
    for (const cJSON *value = keys->child; value; value = value->next)
        if (!read_key(value, stated, &fixed->policy))
            return false;
    for (const cJSON *item = links->child; item; item = item->next) {
        Link link = {json_get_text(item, "path"), json_get_text(item, "target"),
                     json_get_text(item, "leads_to")};
        if (!link.path || !link.target || !link.leads_to)
            return false;
        PUSH(fixed->links, link);
    }
    return read_entries(cJSON_GetObjectItem(json, "secrets"), &fixed->secrets);
}

/* These paths were real when they were fixed, so a link on one has been put there since. */
static Entries without_moved(Grant *grant, Entries paths)
{
    Entries kept = {0};
    EACH (path, paths) {
        if (lookup(grant->places.lookups, path->text).links.count)
            drop(grant, path, "it has become a link since the session was opened");
        else
            PUSH(kept, *path);
    }
    return kept;
}

bool fixed_load_ceilings(Grant *grant, const Request *request)
{
    const FixedGrant *fixed = request->within;
    Ceilings named = {0}, *all = &grant->ceilings;
    Policy policy = fixed->policy;
    if (request->ceilings.count && !ceilings_load(request->ceilings, &grant->places, &named))
        return false;
    Entries *lists[] = {&policy.fs, &policy.unix_sockets, &policy.base_read, &policy.rootfs};
    for (size_t i = 0; i < COUNT(lists); i++)
        *lists[i] = without_moved(grant, *lists[i]);
    *all = (Ceilings){.files = named.files, .trusted = named.trusted, .was_chosen = true};
    PUSH(all->each, policy);
    EACH (ceiling, named.each) {
        if (ceiling->rootfs.count && !policy.rootfs.count)
            return fail("%s: rootfs: %s has none; name this ceiling when you open a session",
                        ceiling->origin, policy.origin);
        if (ceiling->isolation == ISOLATION_LANDLOCK)
            return fail("%s: isolation: %s needs namespaces for all of its commands",
                        ceiling->origin, policy.origin);
        PUSH(all->each, *ceiling);
    }
    EACH (file, fixed->files)
        PUSH(all->files, *file);
    EACH (folder, fixed->trusted)
        PUSH(all->trusted, *folder);
    EACH (link, fixed->links)
        PUSH(grant->links, *link);
    grant->secrets = list_concat(fixed->secrets, (Entries){0});
    return true;
}

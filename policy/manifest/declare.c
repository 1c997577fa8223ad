#include "policy/manifest/declare.h"

#include "policy/keys/amounts.h"
#include "policy/keys/lists.h"
#include "policy/keys/policy.h"
#include "policy/manifest/amend.h"
#include "policy/manifest/verify.h"
#include "policy/yaml/emit.h"
#include "policy/yaml/source.h"

static const char *const plain_lists[] = {"network", "listen", "unix_sockets", "env", "secrets"};

static void add_item(cJSON *json, const char *key, cJSON *item)
{
    cJSON *list = cJSON_GetObjectItem(json, key);
    json_append(list ? list : json_set(json, key, cJSON_CreateArray()), item);
}

cJSON *declaration_rule_json(const Entry *rule)
{
    cJSON *item = must_have(cJSON_CreateObject());
    json_set(item, "path", json_text(rule->spelled));
    json_set(item, "allow", json_strings(ops_names(rule->ops)));
    return item;
}

/* A key may stand only once, so beside a top-level fs_read its long form is used. */
static void add_rule(cJSON *json, const Entry *rule, const Node *top)
{
    const char *key = rule->ops == OPS_ALL       ? "fs_write"
                      : rule->ops == OPS_READING ? "fs_read"
                                                 : NULL;
    if (key && !node_member(top, key)) {
        add_item(json, key, json_text(rule->spelled));
        return;
    }
    add_item(json, "fs", declaration_rule_json(rule));
}

static cJSON *json_beside(const Policy *wanted, const Node *top)
{
    cJSON *json = must_have(cJSON_CreateObject());
    if (wanted->fs_args != FS_ARGS_NONE)
        json_set(json, "fs_args", json_text(key_named("fs_args")->choices[wanted->fs_args]));
    EACH (rule, wanted->fs)
        if (rule->ops == OPS_READING)
            add_rule(json, rule, top);
    EACH (rule, wanted->fs)
        if (rule->ops != OPS_READING)
            add_rule(json, rule, top);
    for (size_t i = 0; i < COUNT(plain_lists); i++) {
        Entries list = key_list(key_named(plain_lists[i]), wanted);
        EACH (entry, list)
            if (!strings_have(json_get_strings(json, plain_lists[i]), entry->spelled))
                add_item(json, plain_lists[i], json_text(entry->spelled));
    }
    if (network_mode(wanted->network) == NETWORK_HOST)
        cJSON_ReplaceItemInObject(json, "network", cJSON_CreateTrue());
    if (key_is_stated(key_named("timeout"), wanted))
        json_set(json, "timeout", json_text(duration_show(wanted->timeout_ms)));
    return json;
}

cJSON *declaration_json(const Policy *wanted)
{
    return json_beside(wanted, &(Node){0});
}

static Entries made_real(const Places *places, Entries written)
{
    Entries real = list_concat(written, (Entries){0});
    EACH (entry, real)
        entry->text = resolve(places_expand(places, entry->spelled)).real;
    return real;
}

static Entries items_lacking(const char *key, Entries wanted, Entries present)
{
    Entries lacking = {0};
    EACH (entry, wanted)
        if (!list_covers(key_named(key), present, entry))
            PUSH(lacking, *entry);
    return lacking;
}

static Policy what_is_lacking(const Places *places, const Policy *wanted, const Policy *present)
{
    Policy lacking = declaration_empty(wanted->origin);
    Entries rules = rules_normalise(made_real(places, present->fs));
    EACH (rule, wanted->fs)
        if (rule->ops & ~rules_ops_at(rules, rule->text))
            PUSH(lacking.fs, *rule);
    lacking.fs_args = wanted->fs_args > present->fs_args ? wanted->fs_args : FS_ARGS_NONE;
    lacking.network = items_lacking("network", wanted->network, present->network);
    lacking.listen = items_lacking("listen", wanted->listen, present->listen);
    lacking.unix_sockets = items_lacking("unix_sockets", wanted->unix_sockets,
                                         made_real(places, present->unix_sockets));
    const Key *timeout = key_named("timeout");
    if (key_is_stated(timeout, wanted) && wanted->timeout_ms > present->timeout_ms)
        policy_set(&lacking, timeout, duration_show(wanted->timeout_ms));
    return lacking;
}

Policy declaration_extended(const Places *places, const Policy *present, const Policy *wanted)
{
    Policy lacking = what_is_lacking(places, wanted, present), whole = *present;
    policy_add(&whole, &lacking);
    whole.fs_args = lacking.fs_args ? lacking.fs_args : present->fs_args;
    whole.stated |= lacking.stated;
    return whole;
}

static bool read_lacking(const Buffer *manifest, const char *file, const Places *places,
                         const Policy *wanted, cJSON **lacking, Strings *notes)
{
    const char *text = source_decode(manifest->data, manifest->length), *yaml;
    Policy present;
    Strings warnings = {0};
    size_t first_line;
    Node top;
    if (!declaration_from_manifest(text, file, &present, &warnings) ||
        !source_front_matter(text, file, &yaml, &first_line) ||
        !manifest_parse(yaml, file, first_line, &top))
        return false;
    Policy rest = what_is_lacking(places, wanted, &present);
    *lacking = json_beside(&rest, &top);
    const Node *timeout = node_member(&top, "timeout");
    if (timeout && cJSON_HasObjectItem(*lacking, "timeout")) {
        PUSH(*notes, text_format("%s:%zu: the run took over half of this timeout; raise it by hand",
                                 file, timeout->line));
        cJSON_DeleteItemFromObject(*lacking, "timeout");
    }
    for (const cJSON *key = (*lacking)->child; key; key = key->next) {
        const Node *member = node_member(&top, key->string);
        if (member && key_named(key->string)->in_front_matter)
            return fail_at(member,
                           "%s is set at the top level, which is not cordon's to change; move it "
                           "under metadata.cordon or extend it by hand",
                           key->string);
    }
    return true;
}

bool declaration_merge(const Buffer *manifest, const char *file, const Places *places,
                       const Policy *wanted, Buffer *merged, Strings *notes)
{
    AUTO_JSON *lacking = NULL;
    AUTO_JSON *still_lacking = NULL;
    if (!read_lacking(manifest, file, places, wanted, &lacking, notes))
        return false;
    if (!lacking->child) {
        buffer_add(merged, manifest->data, manifest->length);
        return true;
    }
    return (amend_manifest(manifest, file, lacking, merged) &&
            read_lacking(merged, file, places, wanted, &still_lacking, &(Strings){0}) &&
            !still_lacking->child && verify_edit(manifest, merged, wanted)) ||
           fail("%s: its front matter is laid out in a way that cordon cannot extend; add the keys "
                "under metadata.cordon by hand",
                file);
}

#include "policy/sources/saved.h"

#include "policy/yaml/emit.h"
#include "policy/yaml/source.h"

#define SAVED_VERSION "1"

/* The folder's whole path is in the name, so two skills never share a file. */
const char *saved_path(const Places *places, const char *folder)
{
    return text_format("%s/declarations%s/declaration.yml", places->config, folder);
}

const char *saved_text(const cJSON *declaration)
{
    AUTO_JSON *file = must_have(cJSON_CreateObject());
    json_set(file, "declaration", cJSON_Duplicate(declaration, true));
    return text_format("version: " SAVED_VERSION "\n%s\n", yaml_text(file, false));
}

static bool read_saved(const Node *root, Policy *declaration)
{
    const Node *version, *keys;
    if (!node_only_member(root, "version", &version) ||
        !node_only_member(root, "declaration", &keys))
        return false;
    if (version && (!version->text || !text_equal(version->text, SAVED_VERSION)))
        return fail_at(version, "this cordon reads only version " SAVED_VERSION
                                "; upgrade it, or remove the file");
    if (!version || !keys || root->items.count != 2)
        return fail_at(root, "expected `version` and `declaration` alone; correct or remove it");
    return policy_read(declaration, SIDE_DECLARATION, keys);
}

bool saved_load(const Places *places, const char *folder, Policy *declaration, bool *is_saved)
{
    const char *path = saved_path(places, folder);
    *is_saved = may_exist(places->lookups, path);
    if (!*is_saved)
        return true;
    const char *text = source_read(path);
    Node root;
    *declaration = declaration_empty(path);
    return (text && node_parse(text, path, 1, &root) && read_saved(&root, declaration)) ||
           fail_in("the saved declaration");
}

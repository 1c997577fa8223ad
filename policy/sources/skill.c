#include "policy/sources/skill.h"

#include <ctype.h>

#include "base/warning.h"
#include "policy/sources/shared_yaml.h"
#include "policy/sources/unseen.h"
#include "policy/yaml/source.h"

enum { DECLARED_TIMEOUT_MS = 60000 };

/* Anyone can put a SKILL.md in a shared folder, and a skill's folder is readable unasked. */
static bool can_be_skill(const char *folder, const Places *places)
{
    struct stat info;
    return !path_within(places->home, folder) && lookup_stat(places->lookups, folder, &info) &&
           !(info.st_mode & S_ISVTX) && !text_equal(folder, "/tmp") &&
           !text_equal(folder, "/var/tmp");
}

static bool holds(const char *folder, const char *name, const Places *places)
{
    struct stat info;
    return lookup_stat(places->lookups, path_join(folder, name), &info) && !S_ISDIR(info.st_mode);
}

static bool has_manifest(const char *folder, const Places *places)
{
    return holds(folder, "SKILL.md", places) || holds(folder, "skill.md", places);
}

/* The two names may be one file, through a link or on a file system that ignores case. */
static const char *manifest_in(const char *folder, const Places *places)
{
    const char *upper = path_join(folder, "SKILL.md"), *lower = path_join(folder, "skill.md");
    struct stat first, second;
    if (!holds(folder, "SKILL.md", places))
        return lower;
    if (stat(lower, &second) == 0 && stat(upper, &first) == 0 && first.st_ino != second.st_ino)
        warning("%s is ignored for the SKILL.md beside it; keep one",
                places_shorten(places, lower));
    return upper;
}

static Skill skill_in(const char *folder, const Command *command, const Places *places)
{
    const char *script = command->script ? command->script : command->program;
    return (Skill){
        .folder = folder,
        .manifest = manifest_in(folder, places),
        .script = script && path_within(script, folder) ? script : NULL,
    };
}

Skill skill_search(const Command *command, const Places *places)
{
    const char *starts[] = {command->script, command->program};
    for (size_t i = 0; i < COUNT(starts); i++)
        for (const char *at = starts[i]; at && !text_equal(at = path_parent(at), "/");)
            if (has_manifest(at, places) && can_be_skill(at, places))
                return skill_in(at, command, places);
    return (Skill){0};
}

bool skill_at(const char *folder, const Command *command, const Places *places, Skill *skill)
{
    Resolved found =
        lookup_from_here(places->lookups, *folder == '~' ? places_expand(places, folder) : folder);
    if (!S_ISDIR(found.type) || !has_manifest(found.real, places))
        return fail("--skill %s: expected a folder that holds a SKILL.md", folder);
    if (!can_be_skill(found.real, places))
        return fail("--skill %s: the home folder, its parents and shared folders are never a "
                    "skill; give it a folder of its own",
                    folder);
    *skill = skill_in(found.real, command, places);
    skill->links = found.links;
    return true;
}

Policy declaration_empty(const char *origin)
{
    Policy declaration = policy_empty(origin);
    declaration.timeout_ms = DECLARED_TIMEOUT_MS;
    return declaration;
}

static bool is_top_level_key(const char *name)
{
    const Key *key = key_named(name);
    return key && key->in_front_matter;
}

static bool is_manifest_key(const char *parent, const char *key)
{
    if (!parent)
        return is_top_level_key(key) || text_equal(key, "metadata");
    return !text_equal(parent, "metadata") || text_equal(key, "cordon");
}

bool manifest_parse(const char *yaml, const char *file, size_t first_line, Node *root)
{
    return shared_yaml_parse(yaml, file, first_line, is_manifest_key, root);
}

static bool is_top_level_manifest_key(const char *parent, const char *key)
{
    return parent || is_top_level_key(key);
}

static bool metadata_mentions_cordon(const char *yaml)
{
    bool is_inside = false;
    for (const char *line = yaml; *line; line = source_next_line(line)) {
        const char *whole = text_copy(line, strcspn(line, "\n"));
        is_inside = strstr(whole, "metadata") || (is_inside && !isalpha((unsigned char)*line));
        if (is_inside && strcasestr(whole, "cordon"))
            return true;
    }
    return false;
}

/* `metadata` in braces has no lines to tell apart, so it is left out whole if none of it is ours.
 */
static bool parse_for_reading(const char *yaml, const char *file, size_t first_line, Node *root)
{
    return manifest_parse(yaml, file, first_line, root) ||
           (!metadata_mentions_cordon(yaml) &&
            shared_yaml_parse(yaml, file, first_line, is_top_level_manifest_key, root));
}

static void warn_near_miss(const Node *member, const char *meant, Strings *warnings)
{
    const char *advice = is_top_level_key(meant) || text_equal(meant, "cordon")
                             ? text_format("did you mean %s?", meant)
                             : text_format("cordon reads %s only under metadata.cordon", meant);
    PUSH(*warnings, text_format("%s:%zu: %s is ignored; %s", member->file, member->line,
                                member->name, advice));
}

static void warn_near_misses(const Node *root, const Node *metadata, Strings *warnings)
{
    Strings known = key_names(SIDE_DECLARATION), inner = {0};
    EACH (member, root->items) {
        const char *meant = is_top_level_key(member->name) ? NULL
                            : text_equal(member->name, "cordon")
                                ? "its keys"
                                : text_nearest(member->name, known);
        if (meant && (strlen(meant) > 4 || text_equal(meant, member->name)))
            warn_near_miss(member, meant, warnings);
    }
    PUSH(inner, "cordon");
    for (size_t i = 0; metadata && metadata->type == NODE_MAP && i < metadata->items.count; i++) {
        const Node *member = &metadata->items.at[i];
        if (!text_equal(member->name, "cordon") && text_nearest(member->name, inner))
            warn_near_miss(member, "cordon", warnings);
        if (text_starts(member->name, "fs_") || text_equal(member->name, "network") ||
            text_starts(member->name, "cordon."))
            warning("%s:%zu: metadata.%s is ignored; cordon reads only the map metadata.cordon",
                    member->file, member->line, member->name);
    }
}

/* metadata.cordon is a map, or a string that holds one. */
static bool read_nested(const Node *nested, Policy *declaration)
{
    Node parsed = *nested;
    if (nested->type == NODE_SCALAR &&
        !node_parse(nested->text, nested->file, nested->line, &parsed))
        return false;
    if (parsed.type != NODE_MAP && !node_is_null(&parsed))
        return fail_at(nested,
                       "metadata.cordon: expected a map of keys, or a string that holds one");
    return node_is_null(&parsed) || policy_read(declaration, SIDE_DECLARATION, &parsed);
}

bool declaration_from_manifest(const char *text, const char *file, Policy *declaration,
                               Strings *warnings)
{
    const char *yaml;
    const Node *metadata, *nested = NULL;
    size_t first_line;
    Node root, ours = {.type = NODE_MAP};
    *declaration = declaration_empty(file);
    if (!source_front_matter(text, file, &yaml, &first_line) ||
        !parse_for_reading(yaml, file, first_line, &root))
        return false;
    if (root.type != NODE_MAP)
        unseen_warn(text, file);
    if (root.type != NODE_MAP)
        return root.type != NODE_SCALAR || !strstr(root.text, "fs_") ||
               fail_at(&root, "expected keys with values, such as \"fs_read: [.]\"");
    if (!node_only_member(&root, "metadata", &metadata) ||
        (metadata && !node_only_member(metadata, "cordon", &nested)))
        return false;
    warn_near_misses(&root, metadata, warnings);
    EACH (member, root.items)
        if (is_top_level_key(member->name))
            PUSH(ours.items, *member);
    if (!ours.items.count && !nested && !warnings->count)
        unseen_warn(text, file);
    return policy_read(declaration, SIDE_DECLARATION, &ours) &&
           (!nested || read_nested(nested, declaration));
}

bool declaration_from_file(const char *path, Policy *declaration, Strings *warnings)
{
    const char *text = source_read(text_equal(path, "-") ? "/dev/stdin" : path);
    Node root;
    if (!text)
        return fail_in("--declare");
    if (text_ends(path, ".md") || text_ends(path, ".MD"))
        return declaration_from_manifest(text, path, declaration, warnings);
    *declaration = declaration_empty(path);
    if (!node_parse(text, path, 1, &root))
        return false;
    if (node_is_null(&root))
        return fail_at(&root, "the declaration is empty; to ask for nothing, write {}");
    return policy_read(declaration, SIDE_DECLARATION, &root);
}

#include "policy/grant/arguments.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/fd.h"
#include "base/warning.h"
#include "policy/keys/lists.h"
#include "policy/paths/expand.h"
#include "policy/sources/mentions.h"

/* The shell sees only what is granted, so its patterns are expanded here too. */
static void add_matches(const Grant *grant, const char *pattern, Entries *paths)
{
    Strings matches = pattern_expand(grant->call.cwd, pattern);
    EACH (path, matches)
        PUSH(*paths, (Entry){.text = *path, .spelled = path_relative(*path, grant->call.cwd)});
}

Entries arguments_paths(const Grant *grant)
{
    Entries paths = {0};
    EACH (argument, grant->inner.arguments) {
        const char *equals = **argument == '-' ? strchr(*argument, '=') : NULL;
        const char *word = equals ? equals + 1 : *argument;
        const char *path = path_join(grant->call.cwd, grant_if_moved(grant, word));
        size_t before = paths.count;
        if (strings_have(grant->call.patterns, *argument))
            add_matches(grant, *argument, &paths);
        if (paths.count == before && *word && strlen(path) < PATH_MAX)
            PUSH(paths, (Entry){.text = path, .spelled = word});
    }
    return paths;
}

/* Asking for these would only draw a drop. */
static bool needs_no_grant(const Grant *grant, const char *path, const Resolved *found, bool writes)
{
    static const char devices[] = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty";
    const char *skill = grant->skill.folder;
    return fd_named(path) >= 0 || strings_have(text_split(devices, " "), found->real) ||
           (!writes && skill && path_within(found->real, skill) && !found->links.count &&
            !path_within(grant->places.workspace, skill));
}

/* An option, a number or a pattern is no file's name. */
static bool names_new_file(const Grant *grant, const char *word, const Resolved *found)
{
    const char *dot = strrchr(word, '.');
    if (found->problem || *word == '-' || strpbrk(word, "*\n") ||
        !word[strspn(word, "0123456789.")])
        return false;
    return (strchr(word, '/') || (dot && dot != word && dot[1] && !strchr(dot, ' '))) &&
           S_ISDIR(lookup(grant->places.lookups, path_parent(found->real)).type);
}

/* The caller's shell opens these, as it could for a bare command. */
static void ask_for_redirections(const Grant *grant, Strings files, const Key *key, Policy *asked)
{
    Entries wanted = {0};
    EACH (file, files) {
        const char *path = grant_if_moved(grant, *file);
        Resolved found = lookup(grant->places.lookups, path);
        unsigned ops = key->ops & rules_ops_at(grant->allowed.fs, found.real);
        bool is_new = !found.type && !found.problem && ops & OP_CREATE && !strchr(path, '$');
        if (ops & (key->ops & OP_EDIT ? OP_EDIT : OP_READ) && (S_ISREG(found.type) || is_new))
            PUSH(wanted,
                 (Entry){path, places_shorten(&grant->places, path), key, ops, .is_file = true});
    }
    asked->fs = list_concat(asked->fs, wanted);
}

/* As in data/{a,b}.txt or {1..3}.txt, but not in JSON. */
static bool has_braces(const char *word)
{
    return !strpbrk(word, "\" :") &&
           (fnmatch("*{*,*}*", word, 0) == 0 || fnmatch("*{*..*}*", word, 0) == 0);
}

/* The script, if a shell will give it arguments that cordon cannot work out; or NULL. */
static const char *script_with_unseen_arguments(const Grant *grant)
{
    Strings lines = {0};
    EACH (argument, grant->inner.arguments)
        if (grant->skill.script && grant->wrappers && has_braces(*argument))
            return grant->skill.script;
    if (!grant->skill.folder || grant->skill.script)
        return NULL;
    EACH (word, grant->call.words)
        if (strpbrk(*word, " \t\n"))
            PUSH(lines, *word);
    Skill named = mentioned_skill(lines, &grant->places);
    return named.folder && text_equal(named.folder, grant->skill.folder) ? named.script : NULL;
}

void arguments_ask(const Grant *grant, Policy *asked)
{
    ask_for_redirections(grant, grant->call.reads, key_named("fs_read"), asked);
    ask_for_redirections(grant, grant->call.writes, key_named("fs_write"), asked);
    if (asked->fs_args == FS_ARGS_NONE)
        return;
    const char *script = script_with_unseen_arguments(grant);
    if (script)
        warning("fs_args cannot see the arguments of %s in this command; call the script by "
                "itself with plain words, or pass --read or --write",
                places_shorten(&grant->places, script));
    bool writes = asked->fs_args == FS_ARGS_WRITE;
    const Key *key = key_named(writes ? "fs_write" : "fs_read");
    Entries paths = arguments_paths(grant), wanted = {0};
    EACH (path, paths) {
        Resolved found = lookup(grant->places.lookups, path->text);
        path->key = key;
        path->ops = key->ops;
        path->is_argument = true;
        if (!needs_no_grant(grant, path->text, &found, writes) &&
            (found.type || (writes && names_new_file(grant, path->spelled, &found))))
            PUSH(wanted, *path);
    }
    asked->fs = list_concat(asked->fs, wanted);
}

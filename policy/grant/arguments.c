#include "policy/grant/arguments.h"

#include <limits.h>

#include "base/fd.h"
#include "policy/keys/lists.h"

Entries arguments_paths(const Grant *grant)
{
    Entries paths = {0};
    Grant if_confined = *grant; /* which may not be decided yet */
    if_confined.confined = true;
    EACH (argument, grant->command.arguments) {
        const char *equals = **argument == '-' ? strchr(*argument, '=') : NULL;
        const char *word = equals ? equals + 1 : *argument;
        const char *path = path_join(grant->places.cwd, grant_on_host(&if_confined, word));
        if (*word && strlen(path) < PATH_MAX)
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

void arguments_ask(const Grant *grant, Policy *asked)
{
    if (asked->fs_args == FS_ARGS_NONE)
        return;
    bool writes = asked->fs_args == FS_ARGS_WRITE;
    const Key *key = key_named(writes ? "fs_write" : "fs_read");
    Entries paths = arguments_paths(grant), wanted = {0};
    EACH (path, paths) {
        Resolved found = lookup(grant->places.lookups, path->text);
        path->key = key;
        path->ops = key->ops;
        if (!needs_no_grant(grant, path->text, &found, writes) &&
            (found.type || (writes && names_new_file(grant, path->spelled, &found))))
            PUSH(wanted, *path);
    }
    asked->fs = list_concat(asked->fs, wanted);
}

#include "policy/grant/installation.h"

#include "base/fd.h"
#include "policy/grant/expose.h"
#include "policy/keys/lists.h"
#include "policy/keys/machine.h"
#include "policy/sources/wrappers.h"

enum { MOST_INTERPRETERS = 4, START_LENGTH = 512 };

/* Other settings than these may hold credentials. */
static const char *const beside_bin[] = {
    "lib",           "lib64",          "libexec",      "pyvenv.cfg", /* a prefix or a venv */
    "gems",          "specifications", "extensions",                 /* RubyGems */
    "conf/security", "boot",           "conf/logging", "bin/m2.conf" /* a JDK or Maven */
};

static void show_program(Exposure *exposure, const char *path, int depth);

/* An environment's Python is a link, and finds its packages by where the link is. */
static void show_prefix(Exposure *exposure, const char *program, bool only_if_venv)
{
    const Grant *grant = exposure->grant;
    const char *bin = resolve(path_parent(program)).real, *prefix = path_parent(bin);
    if (!text_equal(path_name(bin), "bin") || path_within(grant->places.home, prefix) ||
        expose_is_needless(grant, prefix) ||
        (only_if_venv && !resolve(path_join(prefix, "pyvenv.cfg")).type))
        return;
    for (size_t i = 0; i < COUNT(beside_bin); i++)
        expose(exposure, path_join(prefix, beside_bin[i]), prefix, (Strings){0});
    if (!expose_is_shared(exposure, prefix))
        expose(exposure, only_if_venv ? bin : path_join(prefix, "share"), prefix, (Strings){0});
}

static const char *start_of(const char *path)
{
    char start[START_LENGTH + 1] = "";
    AUTO_FD file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return file < 0 || read(file, start, START_LENGTH) < 0 ? "" : text_format("%s", start);
}

static bool is_on_path(const char *path)
{
    return *path == '/' && strings_have(text_split(command_search_path(), ":"), path_parent(path));
}

/* A run bit is not enough: a key has one after `chmod -R 700`, as has every file on some file
 * systems, and a shell would print it line by line. */
static bool is_program(const char *path, const char *real)
{
    const char *start = start_of(real);
    return text_starts(start, "#!") || text_starts(start, "\357\273\277#!") ||
           text_starts(start, "\177ELF") || is_on_path(path);
}

/* The path that a script's first line starts, or NULL. */
static const char *interpreter_of(const Grant *grant, const char *script)
{
    const char *start = start_of(script);
    if (!text_starts(start, "#!"))
        return NULL;
    Strings words = text_split(text_copy(start + 2, strcspn(start + 2, "\r\n")), " \t");
    if (words.count && !text_equal(path_name(words.at[0]), "env"))
        return *words.at[0] == '/' ? words.at[0] : NULL;
    for (size_t i = 1; i < words.count; i++) {
        if (*words.at[i] == '-' || strpbrk(words.at[i], "=/"))
            continue;
        Strings candidates = command_candidates(words.at[i], grant->places.cwd);
        return candidates.count ? *candidates.at : NULL;
    }
    return NULL;
}

/* A command may have written the first line of a script that it can change, and the repository's
 * own scripts choose nothing outside it. */
static void show_interpreter(Exposure *exposure, const char *script, int depth)
{
    if (rules_ops_at(exposure->grant->allowed.fs, script) & OPS_WRITING)
        return;
    const char *path = interpreter_of(exposure->grant, script);
    if (path && (!expose_is_shipped(exposure, script) ||
                 expose_is_shipped(exposure, resolve(path_parent(path)).real)))
        show_program(exposure, path, depth + 1);
}

static bool is_skills(const Grant *grant, const Resolved *found)
{
    const char *skill = grant->skill.folder;
    EACH (link, found->links)
        if (skill && path_within(link->path, skill))
            return true;
    return skill && path_within(found->real, skill);
}

/* Package managers other than npm keep a package's dependencies beside it, and some put a script
 * that starts it beside their folder. */
static void show_surroundings(Exposure *exposure, const char *real)
{
    const char *modules = strstr(real, "/node_modules/");
    const char *folder = modules ? text_copy(real, (size_t)(modules - real)) : path_parent(real);
    expose(exposure, text_format("%s/node_modules", folder), folder, (Strings){0});
    if (!modules)
        show_prefix(exposure, real, false);
}

static void show_program(Exposure *exposure, const char *path, int depth)
{
    Grant *grant = exposure->grant;
    Resolved found = lookup(grant->places.lookups, path);
    if (depth > MOST_INTERPRETERS || !S_ISREG(found.type) || is_skills(grant, &found) ||
        !expose_is_sound(exposure, &found) || access(found.real, X_OK) < 0)
        return;
    if (found.links.count)
        show_prefix(exposure, path, true);
    if (path_within(found.real, "/usr")) {
        EACH (link, found.links)
            if (!path_within(link->path, "/usr") && !text_equal(path_parent(link->path), "/") &&
                !path_within(link->path, "/etc"))
                PUSH(grant->links, *link);
        return;
    }
    bool is_shown = expose_is_needless(grant, found.real);
    if (!is_shown && !is_program(path, found.real))
        return;
    if (!is_shown)
        show_surroundings(exposure, found.real);
    if (!is_shown || found.links.count)
        expose(exposure, path, NULL, (Strings){0});
    show_interpreter(exposure, found.real, depth);
}

/* The file that a wrapper starts, or NULL. A line of shell is often a model's, so it can name only
 * what the caller's PATH offers. */
static const char *wrapped_program(const Grant *grant, const Invocation *call, bool is_in_shell)
{
    const char *name = call->words.at[0], *cwd = grant_if_moved(grant, call->cwd);
    Strings folders = {0};
    if (strchr(name, '/'))
        return !is_in_shell || is_on_path(name) ? path_join(cwd, name) : NULL;
    EACH (assignment, call->assignments)
        if (!is_in_shell && text_starts(*assignment, "PATH="))
            folders = text_split(*assignment + strlen("PATH="), ":");
    EACH (folder, folders)
        if (access(path_join(path_join(cwd, *folder), name), X_OK) == 0)
            return path_join(path_join(cwd, *folder), name);
    Strings candidates = command_candidates(name, is_in_shell ? grant->places.cwd : cwd);
    return candidates.count && !folders.count ? *candidates.at : NULL;
}

void installation_find(Grant *grant)
{
    if (!grant->command.found || !grant->confined || grant->allowed.rootfs.count ||
        !list_has(grant->allowed.toolchains, TOOLCHAINS_AUTO))
        return;
    Exposure exposure = {grant};
    Invocation call = {grant->command.words, grant->places.cwd, grant->places.home};
    bool is_in_shell = false;
    show_program(&exposure, grant->command.found, 0);
    for (size_t i = 0; i < WRAPPERS_MAX; i++) {
        is_in_shell = is_in_shell || command_is_interpreter(path_name(call.words.at[0]));
        if (!wrapper_peel(&call) || call.module || !call.words.count)
            return;
        const char *path = wrapped_program(grant, &call, is_in_shell);
        if (path)
            show_program(&exposure, path, 0);
    }
}

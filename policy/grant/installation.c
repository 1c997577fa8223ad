#include "policy/grant/installation.h"

#include "base/fd.h"
#include "policy/grant/expose.h"
#include "policy/keys/lists.h"
#include "policy/keys/machine.h"

enum { MOST_INTERPRETERS = 4, START_LENGTH = 512 };

/* Of a prefix, a virtual environment or a JDK. Other settings may hold credentials. */
static const char *const beside_bin[] = {"lib", "lib64", "libexec", "pyvenv.cfg", "conf/security"};

static void show_program(Grant *grant, const char *path, int depth);

/* An environment's Python is a link, and finds its packages by where the link is. */
static void show_prefix(Grant *grant, const char *program, bool only_if_venv)
{
    const char *bin = resolve(path_parent(program)).real, *prefix = path_parent(bin);
    if (!text_equal(path_name(bin), "bin") || path_within(grant->places.home, prefix) ||
        expose_is_needless(grant, prefix) ||
        (only_if_venv && !resolve(path_join(prefix, "pyvenv.cfg")).type))
        return;
    for (size_t i = 0; i < COUNT(beside_bin); i++)
        expose(grant, path_join(prefix, beside_bin[i]), prefix, (Strings){0});
    if (!expose_is_shared(grant, prefix))
        expose(grant, only_if_venv ? bin : path_join(prefix, "share"), prefix, (Strings){0});
}

static void show_interpreter(Grant *grant, const char *script, int depth)
{
    char start[START_LENGTH + 1] = "";
    AUTO_FD file = open(script, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || read(file, start, START_LENGTH) < 0 || !text_starts(start, "#!"))
        return;
    Strings words = text_split(text_copy(start + 2, strcspn(start + 2, "\r\n")), " \t");
    if (!words.count)
        return;
    if (!text_equal(path_name(words.at[0]), "env")) {
        show_program(grant, words.at[0], depth + 1);
        return;
    }
    for (size_t i = 1; i < words.count; i++) {
        if (*words.at[i] == '-' || strpbrk(words.at[i], "=/"))
            continue;
        Strings candidates = command_candidates(words.at[i], grant->places.cwd);
        if (candidates.count)
            show_program(grant, *candidates.at, depth + 1);
        return;
    }
}

static void show_program(Grant *grant, const char *path, int depth)
{
    if (*path != '/' || depth > MOST_INTERPRETERS)
        return;
    Resolved found = lookup(grant->places.lookups, path);
    if (!S_ISREG(found.type) || !expose_is_sound(grant, &found) || access(found.real, X_OK) < 0)
        return;
    if (found.links.count)
        show_prefix(grant, path, true);
    if (path_within(found.real, "/usr")) {
        EACH (link, found.links)
            if (!path_within(link->path, "/usr") && !text_equal(path_parent(link->path), "/") &&
                !path_within(link->path, "/etc"))
                PUSH(grant->links, *link);
        return;
    }
    /* Package managers other than npm keep a package's dependencies beside it. */
    const char *modules = strstr(found.real, "/node_modules/");
    bool is_shown = expose_is_needless(grant, found.real);
    if (!is_shown && modules)
        expose(grant, text_format("%.*s/node_modules", (int)(modules - found.real), found.real),
               NULL, (Strings){0});
    if (!is_shown && !modules)
        show_prefix(grant, found.real, false);
    if (!is_shown || found.links.count)
        expose(grant, path, NULL, (Strings){0});
    /* A command may have written the first line of a script that it can change. */
    if (!(rules_ops_at(grant->allowed.fs, found.real) & OPS_WRITING))
        show_interpreter(grant, found.real, depth);
}

void installation_find(Grant *grant)
{
    const Command *command = &grant->command;
    const char *skill = grant->skill.folder;
    if (!command->found || !grant->confined || grant->allowed.rootfs.count ||
        !list_has(grant->allowed.toolchains, TOOLCHAINS_AUTO) ||
        (skill && path_within(command->program, skill)))
        return;
    EACH (link, command->links)
        if (skill && path_within(link->path, skill))
            return;
    show_program(grant, command->found, 0);
}

#include "policy/grant/guards.h"

#include "policy/grant/drops.h"

static void add_guard(Grant *grant, const char *path, const char *what, bool is_hidden)
{
    Resolved resolved = lookup_from_here(grant->places.lookups, path);
    EACH (guard, grant->guards)
        if (text_equal(guard->path, resolved.real) && guard->is_hidden >= is_hidden &&
            !resolved.links.count)
            return;
    PUSH(grant->guards, (Guard){resolved.real, what, resolved.links, is_hidden, !resolved.type});
}

/* A later run may have other XDG variables than this one, so the usual places count too. */
static void guard_own_folders(Grant *grant, bool can_write)
{
    const char *configs[] = {grant->places.config, path_join(grant->places.home, ".config/cordon")};
    const char *states[] = {grant->places.state,
                            path_join(grant->places.home, ".local/state/cordon")};
    for (size_t i = 0; i < (text_equal(states[0], states[1]) ? 1U : 2U); i++)
        add_guard(grant, states[i], "cordon's state folder", true);
    for (size_t i = 0; can_write && i < (text_equal(configs[0], configs[1]) ? 1U : 2U); i++) {
        const char *ceiling = path_join(configs[i], "ceiling.yml");
        struct stat info;
        add_guard(grant, configs[i], "cordon's config folder", false);
        if (lookup_stat(grant->places.lookups, ceiling, &info) && S_ISLNK(info.st_mode))
            add_guard(grant, ceiling, "a ceiling file", false);
    }
}

/* The folder is read-only, unless it is the place of work or was granted for writing by name. */
static void guard_skill(Grant *grant)
{
    const char *folder = grant->skill.folder;
    bool is_written = path_within(grant->places.workspace, folder);
    EACH (rule, grant->asked.fs)
        is_written = is_written || (rule->ops & OPS_WRITING && path_within(rule->text, folder));
    if (!is_written)
        add_guard(grant, folder, "the skill's folder", false);
    add_guard(grant, grant->skill.manifest, "the skill's SKILL.md", false);
}

/* Whoever could change those skills would have the secret in a later run. */
static void guard_secrets_skills(Grant *grant, Entries secrets)
{
    EACH (secret, secrets)
        if (secret->skills)
            EACH (folder, *secret->skills)
                add_guard(grant, places_expand(&grant->places, *folder),
                          "a folder in a secret's `skills`", false);
}

static void find_guards(Grant *grant)
{
    bool can_write = false;
    EACH (rule, grant->granted.fs)
        can_write = can_write || rule->ops & OPS_WRITING;
    guard_own_folders(grant, can_write);
    if (!can_write)
        return;
    EACH (file, grant->ceilings.files)
        add_guard(grant, *file, "a ceiling file", false);
    EACH (folder, grant->ceilings.trusted)
        add_guard(grant, places_expand(&grant->places, *folder), "a trusted folder", false);
    EACH (ceiling, grant->ceilings.each)
        guard_secrets_skills(grant, ceiling->secrets);
    EACH (image, grant->allowed.rootfs)
        add_guard(grant, image->text, "the rootfs", false);
    if (grant->skill.folder)
        guard_skill(grant);
}

void guards_apply(Grant *grant)
{
    find_guards(grant);
    EACH (rule, grant->granted.fs) {
        const Guard *guard = grant_guard_over(grant, rule->text);
        unsigned lost = !guard ? 0 : guard->is_hidden ? OPS_ALL : OPS_WRITING;
        if (guard && rule->ops & lost)
            drop(grant, rule,
                 text_format("%s cannot be %s", guard->what,
                             guard->is_hidden ? "granted" : "written"));
        rule->ops &= ~lost;
    }
    grant->granted.fs = rules_normalise(grant->granted.fs);
}

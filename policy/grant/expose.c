#include "policy/grant/expose.h"

#include "base/fd.h"
#include "base/tree.h"

static bool is_in_workspace(const Places *places, const char *real)
{
    return path_within(real, places->workspace) && !path_within(places->home, places->workspace);
}

/* A repository that holds the home is the caller's own dot files. */
static const char *outermost_repository(const Places *places)
{
    const char *top = "";
    for (const char *folder = places->workspace; !path_within(places->home, folder);
         folder = path_parent(folder))
        if (lookup_stat(places->lookups, path_join(folder, ".git"), &(struct stat){0}))
            top = folder;
    return top;
}

bool expose_is_shipped(Exposure *exposure, const char *real)
{
    const Places *places = &exposure->grant->places;
    if (!exposure->repository)
        exposure->repository = outermost_repository(places);
    return is_in_workspace(places, real) ||
           (*exposure->repository && path_within(real, exposure->repository));
}

static bool is_sound_link(Exposure *exposure, const Link *link, const char *end)
{
    const Grant *grant = exposure->grant;
    if (is_in_workspace(&grant->places, link->path))
        return false;
    if (rules_ops_at(grant->allowed.fs, link->path) & OP_CREATE)
        return rules_ops_at(grant->granted.fs, end);
    return expose_is_needless(grant, end) || !expose_is_shipped(exposure, link->path) ||
           expose_is_shipped(exposure, end);
}

bool expose_is_sound(Exposure *exposure, const Resolved *resolved)
{
    EACH (link, resolved->links)
        if (!is_sound_link(exposure, link, resolved->real))
            return false;
    return resolved->type && !is_in_workspace(&exposure->grant->places, resolved->real) &&
           !path_within(resolved->real, "/proc");
}

/* By their real paths: where homes are small, ~/.local is often a link to another disk. */
static Strings shared_folders(const Places *places)
{
    static const char *const usual[] = {".local/share", ".config"};
    static const char *const moved[] = {"XDG_DATA_HOME", "XDG_CONFIG_HOME"};
    Strings folders = {0};
    PUSH(folders, places->workspace);
    PUSH(folders, places->home);
    for (size_t i = 0; i < COUNT(usual); i++) {
        const char *elsewhere = getenv(moved[i]);
        PUSH(folders, lookup(places->lookups, path_join(places->home, usual[i])).real);
        if (elsewhere && *elsewhere == '/')
            PUSH(folders, lookup(places->lookups, elsewhere).real);
    }
    return folders;
}

bool expose_is_shared(Exposure *exposure, const char *real)
{
    if (!exposure->shared.count)
        exposure->shared = shared_folders(&exposure->grant->places);
    EACH (folder, exposure->shared)
        if (path_within(*folder, real))
            return true;
    /* Under sudo, PATH may lead to another user's. */
    return text_ends(real, "/.local") || text_ends(real, "/.local/share");
}

bool expose_is_needless(const Grant *grant, const char *real)
{
    EACH (rule, grant->machine.rules)
        if (path_within(real, rule->text))
            return true;
    return path_within(real, "/usr") || rules_ops_at(grant->granted.fs, real) & OP_EXECUTE;
}

const char *expose_advice(const Grant *grant, Strings paths)
{
    Strings words = {0};
    bool takes_flags = true;
    EACH (path, paths) {
        takes_flags = takes_flags && (!grant->ceilings.was_chosen ||
                                      !(OPS_READING & ~rules_ops_at(grant->allowed.fs, *path)));
        const char *brief = places_shorten(&grant->places, *path);
        /* cordon expands a ~ too, so it may be quoted, and need not be. */
        const char *quoted = text_quote_words((Strings){&brief, 1, 0});
        const char *rest = brief + (*brief == '~');
        PUSH(words, text_equal(text_quote_words((Strings){&rest, 1, 0}), rest) ? brief : quoted);
    }
    return !takes_flags
               ? text_format("add %s to the ceiling's base_read", text_join(words, " and "))
               : text_format("pass --read %s", text_join(words, " --read "));
}

/* Landlock only adds rights, so a folder that holds something closed is shown entry by entry. */
static void expose_around(Grant *grant, const Resolved *found, Strings closed)
{
    bool holds_closed = false;
    EACH (path, closed) {
        if (path_within(found->real, *path))
            return;
        holds_closed = holds_closed || path_within(*path, found->real);
    }
    Strings names = {0};
    if (!holds_closed)
        PUSH(grant->machine.rules, (Entry){.text = found->real,
                                           .spelled = places_shorten(&grant->places, found->real),
                                           .ops = OPS_READING,
                                           .type = found->type});
    else if (!tree_names(AT_FDCWD, found->real, &names))
        lookup_failed(grant->places.lookups, found->real);
    EACH (name, names) {
        Resolved entry = lookup(grant->places.lookups, path_join(found->real, *name));
        EACH (link, entry.links)
            PUSH(grant->links, *link);
        if (entry.type && !entry.links.count)
            expose_around(grant, &entry, closed);
    }
}

/* Why a link below `root` is not followed, or NULL. */
static const char *objection(Exposure *exposure, const Resolved *found, const char *root)
{
    const Grant *grant = exposure->grant;
    const Credentials *credentials = &exposure->credentials;
    const char *real = found->real;
    if (!credentials->grant)
        exposure->credentials = credentials_load(grant);
    const char *held = credentials_at(credentials, real);
    /* Credentials lie in the root itself, and a link in the home could name any folder of that. */
    if (!held && path_within(real, root) && !text_equal(real, root) &&
        (S_ISREG(found->type) || !expose_is_shared(exposure, root)))
        return NULL;
    if (!held && S_ISDIR(found->type))
        held = credentials_below(credentials, real).what;
    const char *shown = places_shorten(&grant->places, real);
    return held ? text_format("%s, which holds %s", shown, held)
                : text_format("%s; if that is meant, %s", shown,
                              expose_advice(grant, (Strings){&real, 1, 0}));
}

void expose(Exposure *exposure, const char *path, const char *root, Strings closed)
{
    Grant *grant = exposure->grant;
    Resolved found = lookup(grant->places.lookups, path);
    if (!expose_is_sound(exposure, &found) || expose_is_shared(exposure, found.real))
        return;
    bool is_led =
        root && found.links.count && !text_equal(found.real, path_join(root, path_name(path)));
    const char *reason =
        is_led && !expose_is_needless(grant, found.real) ? objection(exposure, &found, root) : NULL;
    if (reason) {
        PUSH(grant->machine.notices, text_format("%s is left out, because it leads to %s",
                                                 places_shorten(&grant->places, path), reason));
        return;
    }
    EACH (link, found.links)
        PUSH(grant->links, *link);
    expose_around(grant, &found, closed);
}

#include "monitor/plan/hints.h"

#include "base/fd.h"
#include "policy/grant/credentials.h"

static bool is_safe(const Credentials *credentials, const char *folder)
{
    return !credentials_is_shared(credentials, folder) && !credentials_at(credentials, folder) &&
           !credentials_below(credentials, folder).path;
}

/* For ~/.pyenv/shims/python3, ~/.pyenv: the folder that a version manager keeps everything in.
 * Homebrew's loader and libraries are beside its Cellar. `cargo login` writes beside cargo's bin.
 */
static const char *installation_of(const char *home, const char *real)
{
    const char *folder = path_parent(real), *cellar = strstr(real, "/Cellar/");
    if (cellar && cellar != real)
        return text_copy(real, (size_t)(cellar - real));
    if (text_ends(folder, "cargo/bin"))
        return folder;
    if (path_within(folder, home) && real[strlen(home) + 1] == '.' && !strstr(real, "/.local/"))
        return path_join(home, text_split(path_relative(folder, home), "/").at[0]);
    return text_equal(path_name(folder), "bin") ? path_parent(folder) : folder;
}

static Strings paths_for(const Credentials *credentials, const char *real)
{
    const char *home = credentials->grant->places.home, *folder = path_parent(real);
    const char *whole = installation_of(home, real), *rustup = path_join(home, ".rustup");
    Strings paths = {0};
    PUSH(paths, is_safe(credentials, whole) ? whole : is_safe(credentials, folder) ? folder : real);
    if (resolve(path_join(folder, "rustup")).type && resolve(rustup).type)
        PUSH(paths, rustup);
    return paths;
}

static bool flag_would_hold(const Grant *grant, const char *path)
{
    return !grant->ceilings.was_chosen || !(OPS_READING & ~rules_ops_at(grant->allowed.fs, path));
}

const char *hint_for_program(const Grant *grant, const char *path)
{
    Credentials credentials = credentials_load(grant);
    Strings paths = paths_for(&credentials, resolve(path).real), names = {0}, flags = {0};
    bool takes_flags = true;
    EACH (each, paths) {
        const char *brief = places_shorten(&grant->places, *each);
        /* A ~ alone needs none: cordon expands it too. */
        bool needs_quotes = strpbrk(brief, " \t'\"$`\\*?[(){}<>|&;#!");
        takes_flags = takes_flags && flag_would_hold(grant, *each);
        PUSH(names, brief);
        PUSH(flags, text_format("--read %s",
                                needs_quotes ? text_quote_words((Strings){&brief, 1, 0}) : brief));
    }
    const char *start = text_format("%s is not visible in the sandbox; add %s to %s base_read",
                                    path, text_join(names, " and "),
                                    grant->ceilings.was_chosen ? "the ceiling's" : "a ceiling's");
    return takes_flags ? text_format("%s, or pass %s", start, text_join(flags, " ")) : start;
}

/* The .git file is the working tree's word, and could name any folder. */
const char *hint_for_worktree(const Grant *grant)
{
    const char *workspace = grant->places.workspace;
    const char *pointer = read_small_file(AT_FDCWD, path_join(workspace, ".git"));
    if (!pointer || !text_starts(pointer, "gitdir: "))
        return NULL;
    const char *own =
        resolve(path_join(workspace, text_copy(pointer + 8, strcspn(pointer + 8, "\r\n")))).real;
    if (grant_shows(grant, own))
        return NULL;
    bool is_linked = text_equal(path_name(path_parent(own)), "worktrees");
    const char *folder = is_linked ? path_parent(path_parent(own)) : own;
    Credentials credentials = credentials_load(grant);
    if (!S_ISDIR(resolve(path_join(folder, "objects")).type) ||
        !resolve(path_join(folder, "HEAD")).type || !is_safe(&credentials, folder))
        return "git will not work here: .git points to a folder that is not granted, and that is "
               "no repository or holds credentials";
    return text_format("git will not work here unless %s, which .git points to, is granted too; "
                       "grant it for reading, or for writing only in a ceiling that extends "
                       "workspace, which protects its hooks and config",
                       folder);
}

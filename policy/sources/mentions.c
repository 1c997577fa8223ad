#include "policy/sources/mentions.h"

#include <limits.h>

#include "policy/paths/expand.h"

/* Each further one multiplies the folders to be read. */
enum { MOST_WILD_PARTS = 2 };

typedef struct {
    const Places *places;
    const char *folder;   /* the last that was named, from which a relative path may start too */
    const char *previous; /* the word before this one */
    Skill found;
} Search;

static bool is_script(const Search *search, const char *path, mode_t mode)
{
    static const char extensions[] = ".py .sh .bash .zsh .js .mjs .cjs .ts .mts .rb .pl .php .lua";
    const char *dot = strrchr(path_name(path), '.');
    if (!S_ISREG(mode))
        return false;
    return dot ? strings_have(text_split(extensions, " "), dot)
               : mode & S_IXUSR || command_is_interpreter(path_name(search->previous));
}

static void try_path(Search *search, const char *path)
{
    struct stat info;
    if (search->found.folder || stat(path, &info) < 0)
        return;
    if (S_ISDIR(info.st_mode))
        search->folder = resolve(path).real;
    else if (is_script(search, path, info.st_mode))
        search->found = skill_search(&(Command){.script = resolve(path).real}, search->places);
}

static void try_pattern(Search *search, const char *folder, const char *pattern)
{
    Strings parts = path_components(pattern);
    size_t wild = 0;
    EACH (part, parts)
        wild += strpbrk(*part, "*?[") != NULL;
    if (!wild || wild > MOST_WILD_PARTS || !strpbrk(pattern, "/."))
        return;
    Strings matches = pattern_expand(folder, pattern);
    const char *named = search->folder;
    EACH (match, matches)
        try_path(search, *match);
    search->folder = named;
}

static void try_name(Search *search, const char *name)
{
    const char *folder = search->folder, *slash = strchr(name, '/');
    if (slash && (*name == '~' || text_starts(name, "$HOME/") || text_starts(name, "${HOME}/")))
        name = path_join(search->places->home, slash + 1);
    else if (slash && (*name == '$' || slash == name) && strlen(slash) > 1)
        try_path(search, path_join(folder, slash + 1)); /* after a variable */
    try_path(search, path_join(search->places->cwd, name));
    try_pattern(search, search->places->cwd, name);
    if (*name != '/' && !text_equal(folder, search->places->cwd)) {
        try_path(search, path_join(folder, name));
        try_pattern(search, folder, name);
    }
}

static void try_piece(Search *search, const char *piece)
{
    if (strlen(piece) >= PATH_MAX)
        return;
    Strings files = text_equal(search->previous, "-m") ? command_module_files(piece) : (Strings){0};
    PUSH(files, piece);
    EACH (file, files)
        try_name(search, *file);
    search->previous = piece;
}

Skill mentioned_skill(Strings words, const Places *places)
{
    /* Coarser cuts first, for names that hold spaces or brackets. */
    static const char *const cuts[] = {"'\"\n", " \t\n'\"`;&|<>()", " \t\n'\"`;&|<>()[],=:"};
    Search search = {places, places->cwd, ""};
    EACH (word, words) {
        bool is_plain = !strpbrk(*word, cuts[COUNT(cuts) - 1]);
        try_piece(&search, *word);
        for (size_t i = 0; i < COUNT(cuts) && !is_plain; i++) {
            Strings pieces = text_split(*word, cuts[i]);
            EACH (piece, pieces)
                try_piece(&search, *piece);
        }
    }
    return search.found;
}

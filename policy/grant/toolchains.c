#include "policy/grant/toolchains.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>

#include "base/fd.h"
#include "policy/grant/expose.h"
#include "policy/grant/mirrors.h"
#include "policy/keys/lists.h"
#include "policy/keys/machine.h"
#include "policy/sources/builtin.h"

/* Its lines stay in the built-in text until they are needed: most layouts never match, and each
 * page of memory that a launch touches costs time. */
typedef struct {
    const char *name;
    const char *lines; /* from the end of its heading */
} Layout;
typedef VEC(Layout) Layouts;

static Layouts read_layouts(void)
{
    Layouts layouts = {0};
    for (const char *at = builtin_text("toolchains.list"); (at = strstr(at, "\n["));) {
        at += strlen("\n[");
        PUSH(layouts, (Layout){text_copy(at, strcspn(at, "]")), strchrnul(at, '\n')});
    }
    return layouts;
}

/* The words of every line with this field, up to the next heading. */
static Strings words_of(const Layout *layout, const char *field)
{
    Strings words = {0};
    for (const char *line = layout->lines; *line && *++line != '['; line = strchrnul(line, '\n')) {
        if (!text_starts(line, field))
            continue;
        for (const char *word = line + strlen(field); *word == ' '; word += strcspn(word, " \n")) {
            word++;
            PUSH(words, text_copy(word, strcspn(word, " \n")));
        }
    }
    return words;
}

/* Replaces a leading ~ or $VARIABLE. NULL if no alternative's variable holds an absolute path. */
static const char *expand(const Grant *grant, const char *word)
{
    if (*word != '$' && *word != '~')
        return word;
    Strings alternatives = text_split(word, "|");
    EACH (text, alternatives) {
        if (**text != '$')
            return **text == '~' ? places_expand(&grant->places, *text) : *text;
        size_t length = strcspn(*text, "/");
        const char *value = getenv(text_copy(*text + 1, length - 1));
        if (value && *value == '/')
            return path_normalise(text_format("%s%s", value, *text + length));
    }
    return NULL;
}

/* Most folders of PATH are no toolchain's, so what is cheapest to ask comes first. */
static bool is_root(Exposure *exposure, const Layout *layout, const char *root)
{
    const Grant *grant = exposure->grant;
    Strings patterns = words_of(layout, "root");
    bool is_named = false, takes_any = false;
    EACH (word, patterns) {
        const char *pattern = expand(grant, *word);
        if (text_equal(*word, "*"))
            takes_any = true;
        else if (pattern && fnmatch(pattern, root, 0) == 0)
            is_named = true;
    }
    if (!is_named && !takes_any)
        return false;
    Strings markers = words_of(layout, "has");
    EACH (marker, markers)
        if (access(path_join(root, *marker), F_OK) < 0)
            return lookup_failed(grant->places.lookups, path_join(root, *marker));
    /* A marker alone does not turn the home or ~/.local into an installation. */
    return is_named || !expose_is_shared(exposure, root);
}

/* The root of the installation that this folder of PATH belongs to, or NULL. */
static const char *root_of(Exposure *exposure, const Layout *layout, const char *folder)
{
    Strings patterns = words_of(layout, "path");
    EACH (pattern, patterns) {
        const char *root = folder;
        for (size_t n = text_equal(*pattern, ".") ? 0 : path_components(*pattern).count; n; n--)
            root = path_parent(root);
        if (fnmatch(*pattern, path_relative(folder, root), FNM_PATHNAME) == 0 &&
            is_root(exposure, layout, root))
            return root;
    }
    return NULL;
}

static int is_fatal(const char *, int cause)
{
    return cause != ENOENT && cause != ENOTDIR && cause != EACCES;
}

/* The paths that a pattern may name below `root`, whose own characters are taken literally. */
static Strings matches_below(const Grant *grant, const char *root, const char *pattern)
{
    Strings paths = {0};
    const char *star = strrchr(pattern, '*');
    if (!root)
        return paths;
    if (!star) {
        PUSH(paths, path_normalise(path_join(root, pattern)));
        return paths;
    }
    char *quoted = arena_alloc(2 * strlen(root) + 1), *end = quoted;
    for (const char *c = root; *c; *end++ = *c++)
        if (strchr("\\*?[", *c))
            *end++ = '\\';
    glob_t found = {0};
    /* glob would take a failed look at the rest for absence, and so leave a credential open. */
    const char *rest = strchrnul(star, '/');
    int status =
        glob(path_join(quoted, text_copy(pattern, (size_t)(rest - pattern))), 0, is_fatal, &found);
    if (status && status != GLOB_NOMATCH) {
        errno = EIO;
        lookup_failed(grant->places.lookups, root);
    }
    for (size_t i = 0; i < found.gl_pathc; i++)
        PUSH(paths, text_format("%s%s", found.gl_pathv[i], rest));
    globfree(&found);
    return paths;
}

/* Maven ships this file, and stops if it is there but unreadable. */
static bool is_maven_without_password(const char *path)
{
    const char *text = text_ends(path, "/settings.xml") ? read_small_file(AT_FDCWD, path) : NULL;
    return text && strstr(text, "<settings") && !mirrors_hold_password(text);
}

static void add_closed(const Grant *grant, Strings patterns, const char *folder, Strings *closed)
{
    Lookups *lookups = grant->places.lookups;
    EACH (pattern, patterns) {
        Strings paths = matches_below(grant, folder, *pattern);
        EACH (path, paths)
            if (lookup_stat(lookups, *path, &(struct stat){0}) && !is_maven_without_password(*path))
                PUSH(*closed, lookup(lookups, *path).real);
    }
}

static Strings closed_files(const Grant *grant, const Layout *layout, const char *root)
{
    Layout common = {.lines = builtin_text("toolchains.list")};
    Strings patterns = words_of(&common, "hide"), places = words_of(layout, "each"), closed = {0};
    EACH (word, places) {
        const char *place = expand(grant, *word);
        Strings folders = *place == '/'
                              ? matches_below(grant, lookup(grant->places.lookups, place).real, "*")
                              : matches_below(grant, root, place);
        EACH (folder, folders)
            add_closed(grant, patterns, *folder, &closed);
    }
    return closed;
}

static void show_files(Exposure *exposure, const Layout *layout, const char *root)
{
    const Grant *grant = exposure->grant;
    Strings words = words_of(layout, "read"), closed = closed_files(grant, layout, root);
    EACH (word, words) {
        const char *pattern = expand(grant, *word);
        bool is_below_root = pattern && *pattern != '/';
        Strings paths = is_below_root ? matches_below(grant, root, pattern) : (Strings){0};
        EACH (path, paths)
            expose(exposure, *path, root, closed);
        if (!pattern || is_below_root || expose_is_shipped(exposure, root))
            continue;
        /* The folder above may be a link of the caller's. The name itself may not lead away. */
        expose(exposure, pattern, lookup(grant->places.lookups, path_parent(pattern)).real, closed);
    }
}

static void add_variables(Grant *grant, const Layout *layout, const char *root)
{
    Machine *machine = &grant->machine;
    Strings set = words_of(layout, "set"), passed = words_of(layout, "pass"),
            moved = words_of(layout, "move");
    EACH (word, set) {
        Strings sides = text_split(*word, "=");
        const char *path = expand(grant, sides.at[1]);
        Resolved found =
            path ? lookup(grant->places.lookups, path_join(root, path)) : (Resolved){0};
        if (found.type)
            PUSH(machine->paths, (Entry){.variable = sides.at[0], .text = found.real});
    }
    EACH (name, passed)
        PUSH(machine->passed, *name);
    EACH (word, moved) {
        Strings sides = text_split(*word, "=");
        const char *folder = lookup(grant->places.lookups, expand(grant, sides.at[1])).real;
        if (!rules_ops_within(grant->granted.fs, folder))
            PUSH(machine->moved, (Entry){.variable = sides.at[0], .text = path_name(sides.at[1])});
    }
}

typedef struct {
    Exposure exposure;
    Layouts layouts; /* those that the ceiling allows */
    Strings done;
} Search;

static void apply(Search *search, const Layout *layout, const char *found, Links links)
{
    Grant *grant = search->exposure.grant;
    Resolved root = lookup(grant->places.lookups, found);
    if (!expose_is_sound(&search->exposure, &root))
        return;
    EACH (link, links)
        PUSH(grant->links, *link);
    const char *mark = text_format("%p %s", (const void *)layout, root.real);
    if (strings_have(search->done, mark))
        return;
    PUSH(search->done, mark);
    const char *shown =
        text_format("%s in %s", layout->name, places_shorten(&grant->places, found));
    if (!strings_have(grant->machine.toolchains, shown))
        PUSH(grant->machine.toolchains, shown);
    show_files(&search->exposure, layout, root.real);
    add_variables(grant, layout, root.real);
}

static void try_folder(Search *search, const char *spelled)
{
    const Lookups *lookups = search->exposure.grant->places.lookups;
    Resolved folder = resolve(spelled);
    if (!S_ISDIR(folder.type) || !expose_is_sound(&search->exposure, &folder))
        return;
    const char *normal = path_normalise(spelled);
    EACH (layout, search->layouts) {
        const void *mark = arena_mark();
        const char *found = root_of(&search->exposure, layout, normal);
        if (!found && folder.links.count)
            found = root_of(&search->exposure, layout, folder.real);
        if (found)
            apply(search, layout, found, folder.links);
        else if (!search->exposure.shared.count && !lookups->doubt) /* which must last */
            arena_release(mark);
    }
}

/* The distribution may have installed the manager, which still keeps its files in the home. */
static void try_system_folder(Search *search, const char *folder)
{
    EACH (layout, search->layouts) {
        Strings programs = words_of(layout, "system");
        EACH (program, programs)
            if (access(path_join(folder, *program), X_OK) == 0)
                apply(search, layout, path_parent(folder), (Links){0});
    }
}

static bool check_names(const Policy *ceiling)
{
    Strings known = {0};
    EACH (entry, ceiling->toolchains) {
        if (text_equal(entry->text, TOOLCHAINS_AUTO))
            continue;
        Layouts layouts = known.count ? (Layouts){0} : read_layouts();
        EACH (layout, layouts)
            PUSH(known, layout->name);
        if (!strings_have(known, entry->text))
            return fail("%s: toolchains: there is no \"%s\"; expected auto, none or some of %s",
                        ceiling->origin, entry->text, text_join(paths_distinct(known), ", "));
    }
    return true;
}

bool toolchains_find(Grant *grant)
{
    EACH (ceiling, grant->ceilings.each)
        if (!check_names(ceiling))
            return false;
    Entries allowed = grant->allowed.toolchains;
    if (!allowed.count || !grant->confined || grant->allowed.rootfs.count)
        return true;
    Search search = {{grant}};
    Layouts layouts = read_layouts();
    const Key *key = key_named("toolchains");
    EACH (layout, layouts)
        if (list_covers(key, allowed, &(Entry){.text = layout->name}))
            PUSH(search.layouts, *layout);
    Strings folders = paths_distinct(text_split(command_search_path(), ":"));
    Strings system = text_split(SYSTEM_PATH, ":");
    EACH (folder, folders) {
        if (text_equal(*folder, "/usr/bin") || text_equal(*folder, "/usr/local/bin"))
            try_system_folder(&search, *folder);
        else if (**folder == '/' && !strings_have(system, *folder))
            try_folder(&search, *folder);
    }
    return true;
}

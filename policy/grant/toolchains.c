#include "policy/grant/toolchains.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>

#include "policy/grant/expose.h"
#include "policy/keys/lists.h"
#include "policy/keys/machine.h"
#include "policy/sources/builtin.h"

typedef enum { ROOT, PATH, HAS, READ, HIDE, SET, PASS, MOVE, FIELDS } Field;
static const char *const field_names[FIELDS] = {"root", "path", "has",  "read",
                                                "hide", "set",  "pass", "move"};

typedef struct {
    const char *name;
    Strings lines[FIELDS]; /* split only when needed, as most layouts never match */
} Layout;
typedef VEC(Layout) Layouts;

static Layouts read_layouts(void)
{
    Strings lines = text_data_lines(builtin_text("toolchains.list"));
    Layouts layouts = {0};
    EACH (line, lines) {
        if (**line == '[')
            PUSH(layouts, (Layout){text_copy(*line + 1, strlen(*line) - 2)});
        for (Field field = 0; layouts.count && field < FIELDS; field++)
            if (text_starts(*line, field_names[field]))
                PUSH(layouts.at[layouts.count - 1].lines[field], strchr(*line, ' '));
    }
    return layouts;
}

static Strings words_of(const Layout *layout, Field field)
{
    return text_split(text_join(layout->lines[field], ""), " ");
}

/* Replaces a leading ~ or $VARIABLE. NULL if no alternative's variable holds an absolute path. */
static const char *expand(const Grant *grant, const char *word)
{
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

static bool is_root(const Grant *grant, const Layout *layout, const char *root)
{
    Strings patterns = words_of(layout, ROOT), markers = words_of(layout, HAS);
    bool matches = false;
    EACH (word, patterns) {
        const char *pattern = expand(grant, *word);
        /* A marker alone does not turn the home or ~/.local into an installation. */
        if (pattern && fnmatch(pattern, root, 0) == 0)
            matches = matches || !text_equal(pattern, "*") || !expose_is_shared(grant, root);
    }
    EACH (marker, markers)
        matches = matches && lookup(grant->places.lookups, path_join(root, *marker)).type;
    return matches;
}

/* The root of the installation that this folder of PATH belongs to, or NULL. */
static const char *root_of(const Grant *grant, const Layout *layout, const char *folder)
{
    Strings patterns = words_of(layout, PATH);
    EACH (pattern, patterns) {
        const char *root = folder;
        for (size_t n = text_equal(*pattern, ".") ? 0 : path_components(*pattern).count; n; n--)
            root = path_parent(root);
        if (fnmatch(*pattern, path_relative(folder, root), FNM_PATHNAME) == 0 &&
            is_root(grant, layout, root))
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

static Strings closed_files(const Grant *grant, const Layout *layout, const char *root)
{
    Strings patterns = words_of(layout, HIDE), closed = {0};
    EACH (pattern, patterns) {
        Strings paths = matches_below(grant, root, *pattern);
        EACH (path, paths) {
            Resolved file = lookup(grant->places.lookups, *path);
            if (file.type)
                PUSH(closed, file.real);
        }
    }
    return closed;
}

static void show_files(Grant *grant, const Layout *layout, const char *root)
{
    Strings words = words_of(layout, READ), closed = closed_files(grant, layout, root);
    EACH (word, words) {
        const char *pattern = expand(grant, *word);
        bool is_below_root = pattern && *pattern != '/';
        Strings paths = is_below_root ? matches_below(grant, root, pattern) : (Strings){0};
        EACH (path, paths)
            expose(grant, *path, root, closed);
        /* The folder above may be a link of the caller's. The name itself may not lead away. */
        if (pattern && !is_below_root)
            expose(grant, pattern, lookup(grant->places.lookups, path_parent(pattern)).real,
                   closed);
    }
}

static void add_variables(Grant *grant, const Layout *layout, const char *root)
{
    Machine *machine = &grant->machine;
    Strings set = words_of(layout, SET), passed = words_of(layout, PASS),
            moved = words_of(layout, MOVE);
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

static void try_layout(Grant *grant, const Layout *layout, const char *spelled,
                       const Resolved *folder, Strings *done)
{
    const char *found = root_of(grant, layout, spelled);
    if (!found && folder->links.count)
        found = root_of(grant, layout, folder->real);
    Resolved root = found ? lookup(grant->places.lookups, found) : (Resolved){0};
    if (!expose_is_sound(grant, &root))
        return;
    EACH (link, folder->links)
        PUSH(grant->links, *link);
    const char *mark = text_format("%p %s", (const void *)layout, root.real);
    if (strings_have(*done, mark))
        return;
    PUSH(*done, mark);
    const char *shown =
        text_format("%s in %s", layout->name, places_shorten(&grant->places, found));
    if (!strings_have(grant->machine.toolchains, shown))
        PUSH(grant->machine.toolchains, shown);
    show_files(grant, layout, root.real);
    add_variables(grant, layout, root.real);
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
    Strings folders = paths_distinct(text_split(command_search_path(), ":"));
    Strings system = text_split(SYSTEM_PATH, ":"), done = {0};
    Layouts layouts = {0};
    EACH (spelled, folders) {
        if (**spelled != '/' || strings_have(system, *spelled))
            continue;
        Resolved folder = resolve(*spelled);
        if (!S_ISDIR(folder.type) || !expose_is_sound(grant, &folder))
            continue;
        layouts = layouts.count ? layouts : read_layouts();
        EACH (layout, layouts)
            if (list_covers(key_named("toolchains"), allowed, &(Entry){.text = layout->name}))
                try_layout(grant, layout, path_normalise(*spelled), &folder, &done);
    }
    return true;
}

#include "policy/paths/resolve.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>

#include "base/fd.h"

enum { MAX_LINKS = 40 }; /* the kernel's own limit */
enum { BUDGET_STEPS = 1000000, BYTES_PER_STEP = 128 };

/* A long path costs the kernel more, and the arena too. */
static bool spend_step_on(Lookups *lookups, const char *path)
{
    return !lookups || (lookups->steps += 1 + strlen(path) / BYTES_PER_STEP) <= BUDGET_STEPS;
}

bool lookups_check(const Lookups *lookups)
{
    if (lookups->doubt)
        return fail("cannot look up %s", lookups->doubt);
    return lookups->steps <= BUDGET_STEPS ||
           fail("following the links in the policy's paths takes more than the limit "
                "of %d steps; list fewer paths, or their real ones",
                BUDGET_STEPS);
}

bool lookup_failed(Lookups *lookups, const char *path)
{
    /* The last three are the answers of a mount whose server is gone. */
    static const int answers[] = {ENOENT,       ENOTDIR, EACCES,   ELOOP,
                                  ENAMETOOLONG, ESTALE,  ENOTCONN, EHOSTDOWN};
    if (!lookups || lookups->doubt)
        return false;
    int cause = errno;
    bool is_answer = path_within(path_normalise(path), "/proc");
    for (size_t i = 0; i < COUNT(answers); i++)
        is_answer |= cause == answers[i];
    if (!is_answer)
        lookups->doubt = text_format("%s: %s", path_normalise(path), strerror(cause));
    errno = cause;
    return false;
}

bool lookup_stat(Lookups *lookups, const char *path, struct stat *info)
{
    return lstat(path, info) == 0 || lookup_failed(lookups, path);
}

static bool may_be_known(const Lookups *lookups, const char *path)
{
    return lookups && strlen(path) < sizeof lookups->known->path;
}

/* The S_IFMT bits, or 0 with errno set. */
static mode_t type_of(Lookups *lookups, const char *path)
{
    struct stat info;
    KnownName *known = may_be_known(lookups, path)
                           ? &lookups->known[(text_hash(path) >> 16) % COUNT(lookups->known)]
                           : NULL;
    if (known && text_equal(known->path, path))
        return errno = ENOENT, known->type;
    mode_t type = lookup_stat(lookups, path, &info) ? info.st_mode & S_IFMT : 0;
    if (known && (type || errno == ENOENT)) {
        memcpy(known->path, path, strlen(path) + 1);
        known->type = type;
    }
    return type;
}

/* Most paths hold no link, and the kernel can say so in one call, also of one that is missing. */
static bool resolve_plain(const char *absolute, Resolved *resolved)
{
    AUTO_FD fd = open_without_links(AT_FDCWD, absolute, O_PATH, 0);
    struct stat info = {0};
    if (fd < 0 ? errno != ENOENT || strstr(absolute, "/..") : fstat(fd, &info) < 0)
        return false;
    *resolved = (Resolved){.real = path_normalise(absolute), .type = info.st_mode & S_IFMT};
    return true;
}

static Resolved stop_at(Resolved so_far, const char *rest, bool inside_link)
{
    if (errno != ENOENT)
        so_far.problem = text_format("cannot be reached (%s)", strerror(errno));
    else if (inside_link)
        so_far.problem = "a link that dangles";
    else if (strings_have(path_components(rest), ".."))
        so_far.problem = "does not exist";
    so_far.real = path_normalise(text_format("%s/%s", so_far.real, rest));
    so_far.type = 0;
    return so_far;
}

static const char *read_link(Lookups *lookups, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return length > 0 || lookup_failed(lookups, path) ? text_copy(target, (size_t)length) : NULL;
}

/* Settles the name that was added to a real path of `folder_length` bytes, if it is . or .. */
static void settle_dots(Buffer *real, size_t folder_length)
{
    const char *name = real->data + folder_length;
    const char *slash = memrchr(real->data, '/', folder_length);
    if (text_equal(name, "/."))
        buffer_truncate(real, folder_length);
    else if (text_equal(name, "/.."))
        buffer_truncate(real, slash ? (size_t)(slash - real->data) : 0);
}

static Resolved arrived_at(Resolved so_far, const Buffer *real, size_t length)
{
    so_far.real = length ? text_copy(real->data, length) : "/";
    return so_far;
}

static Resolved resolve_stepwise(Lookups *lookups, const void *tree, Placer *place,
                                 const char *absolute)
{
    Resolved at = {.type = S_IFDIR};
    /* Empty at the root. It is edited in place, as there may be a million steps. */
    AUTO_BUFFER real = {0};
    size_t written_left = strlen(absolute); /* how much of `rest` is not some link's target */
    for (const char *rest = absolute; *(rest += strspn(rest, "/"));) {
        size_t length = strcspn(rest, "/"), folder_length = real.length;
        buffer_add_text(&real, "/");
        buffer_add(&real, rest, length);
        const char *next = real.data, *target = NULL;
        bool inside_link = strlen(rest) > written_left;
        if ((at.links.count || !may_be_known(lookups, next)) && !spend_step_on(lookups, next))
            return (Resolved){.real = absolute, .problem = "too many links to follow"};
        const char *seen = place ? place(tree, path_normalise(next)) : next;
        mode_t type = type_of(lookups, seen);
        if (!type || (S_ISLNK(type) && !(target = read_link(lookups, seen))))
            return stop_at(arrived_at(at, &real, folder_length), rest, inside_link);
        rest += length;
        written_left = inside_link ? written_left : strlen(rest);
        if (!target) {
            settle_dots(&real, folder_length);
            at.type = type;
            continue;
        }
        if (at.links.count == MAX_LINKS)
            return arrived_at((Resolved){.links = at.links, .problem = "a link that loops"}, &real,
                              folder_length);
        PUSH(at.links, (Link){path_normalise(next), target});
        buffer_truncate(&real, *target == '/' ? 0 : folder_length);
        rest = text_format("%s%s", target, rest);
        spend_step_on(lookups, rest);
    }
    return arrived_at(at, &real, real.length);
}

static Resolved follow(Lookups *lookups, const void *tree, Placer *place, const char *absolute)
{
    Resolved resolved;
    if (place || may_be_known(lookups, absolute) || !resolve_plain(absolute, &resolved))
        resolved = resolve_stepwise(lookups, tree, place, absolute);
    EACH (link, resolved.links)
        link->leads_to = resolved.real;
    return resolved;
}

Resolved lookup(Lookups *lookups, const char *absolute)
{
    return follow(lookups, NULL, NULL, absolute);
}

Resolved resolve(const char *absolute)
{
    return lookup(NULL, absolute);
}

Resolved resolve_in(const void *tree, Placer *place, const char *absolute)
{
    return follow(NULL, tree, place, absolute);
}

Resolved resolve_from_here(const char *path)
{
    return lookup_from_here(NULL, path);
}

Resolved lookup_from_here(Lookups *lookups, const char *path)
{
    char here[PATH_MAX];
    if (*path == '/')
        return lookup(lookups, path);
    if (!getcwd(here, sizeof here))
        return (Resolved){.real = path,
                          .problem =
                              errno == ENOENT ? "the current folder is gone" : strerror(errno)};
    return lookup(lookups, text_format("%s/%s", here, path));
}

bool may_exist(Lookups *lookups, const char *absolute)
{
    struct stat info = {0};
    if (lookup_stat(lookups, absolute, &info))
        return true;
    if (errno != EACCES)
        return errno != ENOENT && errno != ENOTDIR;
    const char *path = lookup(lookups, absolute).real;
    while (lstat(path, &info) < 0 && !text_equal(path, "/"))
        path = path_parent(path);
    return info.st_uid == geteuid();
}

const Link *resolved_escape(const Resolved *resolved, const char *root)
{
    EACH (link, resolved->links)
        if (path_within(link->path, root) &&
            (!path_within(resolved->real, root) || path_within(link->path, resolved->real)))
            return link;
    return NULL;
}

static const char *own_folder(const char *variable, const char *home, const char *usual)
{
    const char *base = getenv(variable);
    return path_join(base && *base == '/' ? base : path_join(home, usual), "cordon");
}

/* Such a link is worth showing for any grant below its own target, not only for this place. */
static const char *settle(Places *places, Resolved found)
{
    EACH (link, found.links)
        PUSH(places->links, (Link){link->path, link->target, resolve(link->path).real});
    return found.real;
}

/* A shell keeps there the name by which it came to the current folder. */
static void note_shells_spelling(Places *places)
{
    const char *spelled = getenv("PWD");
    char here[PATH_MAX];
    if (!spelled || *spelled != '/' || !getcwd(here, sizeof here) || text_equal(spelled, here))
        return;
    Resolved found = resolve(spelled);
    if (text_equal(found.real, here))
        settle(places, found);
}

static void find_own(Lookups *lookups, Places *places)
{
    const char *home = getenv("HOME");
    if (!home || *home != '/') {
        const struct passwd *user = getpwuid(getuid());
        home = user && *user->pw_dir == '/' ? text_format("%s", user->pw_dir) : "/nonexistent";
    }
    *places = (Places){.lookups = lookups};
    places->home = settle(places, lookup(lookups, home));
    places->config = own_folder("XDG_CONFIG_HOME", home, ".config");
    places->state = own_folder("XDG_STATE_HOME", home, ".local/state");
}

void places_find_own(Places *places)
{
    find_own(NULL, places);
}

static bool must_be_folder(const Resolved *resolved, const char *what, const char *written)
{
    const char *problem = resolved->type ? "not a folder" : "does not exist";
    return S_ISDIR(resolved->type) ||
           fail("%s %s: %s", what, written, resolved->problem ? resolved->problem : problem);
}

bool places_find(Lookups *lookups, const char *workspace, const char *cwd, Places *places)
{
    find_own(lookups, places);
    workspace = workspace ? workspace : ".";
    Resolved found =
        lookup_from_here(lookups, *workspace == '~' ? places_expand(places, workspace) : workspace);
    if (!must_be_folder(&found, "the workspace", workspace))
        return false;
    places->workspace = places->cwd = settle(places, found);
    note_shells_spelling(places);
    if (!cwd)
        return true;
    found = lookup(lookups, path_join(places->workspace, cwd));
    places->cwd = settle(places, found);
    if (!path_within(found.real, places->workspace))
        return fail("--cwd %s lies outside the workspace %s; use --workspace to move that", cwd,
                    places->workspace);
    return must_be_folder(&found, "--cwd", cwd);
}

const char *places_expand(const Places *places, const char *written)
{
    if (path_within(written, "~"))
        return text_format("%s%s", places->home, written + 1);
    return path_join(places->workspace ? places->workspace : ".", written);
}

const char *places_shorten(const Places *places, const char *path)
{
    bool is_local =
        path_within(path, places->workspace) && !path_within(places->home, places->workspace);
    const char *start = is_local ? places->workspace : places->home;
    if (!path_within(path, start) || text_equal(start, "/"))
        return path;
    return text_format("%s%s", is_local ? "." : "~", path + strlen(start));
}

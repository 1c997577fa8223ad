#include "policy/grant/credentials.h"

#include <dirent.h>

#include "policy/sources/builtin.h"

/* Names are searched for from the top down, so a huge folder is searched only near its top. */
enum { MOST_SEARCHED = 20000 };

static const char *expanded(const Places *places, const char *written)
{
    if (*written != '$')
        return resolve(places_expand(places, written)).real;
    const char *rest = strchrnul(written, '/');
    const char *value = getenv(text_copy(written + 1, (size_t)(rest - written - 1)));
    return value && *value == '/' ? resolve(text_format("%s%s", value, rest)).real : NULL;
}

Credentials credentials_load(const Grant *grant)
{
    Credentials all = {grant};
    Strings lines = text_data_lines(builtin_text("credentials.list"));
    EACH (line, lines) {
        const char *word = strchr(*line, ' ') + 1, *end = strchrnul(word, ' ');
        Store store = {text_copy(word, (size_t)(end - word)), end + (*end != '\0')};
        if (text_starts(*line, "name ")) {
            PUSH(all.named, store);
            store.path = text_format("~/%s", store.path); /* which may be a link */
        }
        if (!(store.path = expanded(&grant->places, store.path)))
            continue;
        if (*store.what)
            PUSH(all.placed, store);
        else
            PUSH(all.shared, store.path);
        if (text_starts(*line, "homes "))
            PUSH(all.homes, store.path);
    }
    return all;
}

static const char *by_name(const Credentials *credentials, const char *name, size_t length)
{
    EACH (store, credentials->named)
        if (strncmp(store->path, name, length) == 0 && !store->path[length])
            return store->what;
    return NULL;
}

/* A folder named .env is a virtual environment. */
static bool is_misnamed(const char *name, bool is_folder)
{
    return is_folder && text_starts(name, ".env");
}

const char *credentials_at(const Credentials *credentials, const char *path)
{
    struct stat info;
    EACH (store, credentials->placed)
        if (path_within(path, store->path) && !text_ends(store->path, "/.env"))
            return store->what;
    for (const char *name = path; (name = strchr(name, '/'));) {
        size_t length = strcspn(++name, "/");
        const char *what = by_name(credentials, name, length);
        if (what &&
            !is_misnamed(name, name[length] || (stat(path, &info) == 0 && S_ISDIR(info.st_mode))))
            return what;
    }
    return NULL;
}

static bool is_exposed(const Grant *grant, const char *path)
{
    mode_t type = resolve(path).type;
    return type && !is_misnamed(path_name(path), S_ISDIR(type)) &&
           globs_judge(&grant->globs, path, S_ISDIR(type), NULL) != VERDICT_DENIED;
}

/* A project's own file that the command can read as it is. */
static bool is_at_hand(const Grant *grant, const char *path)
{
    return path_within(path, grant->places.workspace) && rules_ops_at(grant->view, path) & OP_READ;
}

static Store search_folder(const Credentials *credentials, const char *folder, Strings *queue,
                           size_t *seen)
{
    Store found = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry;
         listing && !found.path && ++*seen < MOST_SEARCHED && (entry = readdir(listing));) {
        const char *name = entry->d_name, *what = by_name(credentials, name, strlen(name));
        bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
        if (!(what || may_be_folder) || text_equal(name, ".") || text_equal(name, ".."))
            continue;
        const char *path = path_join(folder, name);
        if (what && is_exposed(credentials->grant, path) && !is_at_hand(credentials->grant, path))
            found = (Store){path, what};
        else if (may_be_folder)
            PUSH(*queue, path);
    }
    if (listing)
        closedir(listing);
    return found;
}

Store credentials_below(const Credentials *credentials, const char *folder)
{
    EACH (store, credentials->placed)
        if (path_within(store->path, folder) && is_exposed(credentials->grant, store->path))
            return *store;
    Store found = {0};
    Strings queue = {0};
    PUSH(queue, folder);
    for (size_t next = 0, seen = 0; !found.path && next < queue.count && seen < MOST_SEARCHED;)
        found = search_folder(credentials, queue.at[next++], &queue, &seen);
    return found;
}

bool credentials_is_shared(const Credentials *credentials, const char *folder)
{
    const Places *places = &credentials->grant->places;
    return path_within(places->home, folder) ||
           (!text_equal(folder, places->workspace) &&
            (strings_have(credentials->shared, folder) ||
             strings_have(credentials->homes, path_parent(folder))));
}

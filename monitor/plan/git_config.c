#include "monitor/plan/git_config.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/fd.h"
#include "policy/paths/git.h"

enum { MOST_FILES = 32 };

static const char *const identity_keys[] = {"user.name",    "user.email",     "author.name",
                                            "author.email", "committer.name", "committer.email"};

typedef struct {
    const Grant *grant;
    const char *identity[COUNT(identity_keys)];
    Strings safe_directories, remotes;
    size_t files_read;
} Settings;

typedef void Taker(Settings *settings, const char *key, const char *value, const char *file);

static void parse(Settings *settings, const char *text, const char *path, Taker *take_one);
static void read_file(Settings *settings, const char *path);

/* Reads up to the end of a value, which may be quoted and continued, and moves `*text` there. */
static const char *read_value(const char **text)
{
    Buffer value = {0};
    size_t kept = 0;
    bool is_quoted = false;
    const char *c = *text + strspn(*text, " \t");
    for (; *c && *c != '\n' && (is_quoted || !strchr("#;", *c)); c++) {
        bool is_escaped = *c == '\\' && c[1];
        c += is_escaped;
        if (*c == '"' && !is_escaped)
            is_quoted = !is_quoted;
        else if (*c != '\n')
            buffer_add(&value, is_escaped && strchr("ntb", *c) ? " " : c, 1);
        kept = is_quoted || !isspace((unsigned char)*c) ? value.length : kept;
    }
    *text = c;
    buffer_add_text(&value, "");
    return text_copy(buffer_keep(&value), kept);
}

static const char *expand(const Settings *settings, const char *path, const char *file)
{
    return text_starts(path, "~/") ? text_format("%s%s", settings->grant->places.home, path + 1)
                                   : path_join(path_parent(file), path);
}

/* Near enough to git's patterns: only ** crosses a slash, and a last slash stands for all below. */
static bool matches(const char *pattern, const char *text, int flags)
{
    pattern = text_format("%s%s", pattern, text_ends(pattern, "/") ? "**" : "");
    return fnmatch(pattern, text, flags | (strstr(pattern, "**") ? 0 : FNM_PATHNAME)) == 0;
}

/* The repository's own folder, or the one that its worktrees have in common. */
static const char *git_folder(const Settings *settings, bool is_common)
{
    Strings folders = git_folders_elsewhere(&settings->grant->places);
    return folders.count ? folders.at[is_common ? folders.count - 1 : 0]
                         : path_join(settings->grant->places.workspace, ".git");
}

static const char *repository_file(const Settings *settings, const char *name, bool is_common)
{
    Resolved file = resolve(path_join(git_folder(settings, is_common), name));
    const char *text = S_ISREG(file.type) ? read_small_file(AT_FDCWD, file.real) : NULL;
    return text ? text : "";
}

/* git also tries the folder as the shell spells it. */
static bool is_at(const Settings *settings, const char *pattern, const char *file, int flags)
{
    const char *folder = git_folder(settings, false), *shells = getenv("PWD");
    const char *spelled = shells && *shells == '/' ? path_join(shells, ".git") : folder;
    pattern = text_starts(pattern, "./")                      ? expand(settings, pattern + 2, file)
              : text_starts(pattern, "~/") || *pattern == '/' ? expand(settings, pattern, file)
                                                              : text_format("**/%s", pattern);
    return matches(pattern, folder, flags) ||
           (matches(pattern, spelled, flags) && text_equal(resolve(spelled).real, folder));
}

static void take_remote(Settings *settings, const char *key, const char *value, const char *)
{
    if (fnmatch("remote.*.url", key, FNM_CASEFOLD) == 0)
        PUSH(settings->remotes, value);
}

static bool has_remote(const Settings *settings, const char *pattern)
{
    Settings own = {settings->grant};
    parse(&own, repository_file(settings, "config", true), "/", take_remote);
    EACH (url, own.remotes)
        if (matches(pattern, *url, 0))
            return true;
    return false;
}

static bool is_on_branch(const Settings *settings, const char *pattern)
{
    const char *const prefix = "ref: refs/heads/";
    const char *head = repository_file(settings, "HEAD", false);
    const char *branch = text_starts(head, prefix) ? head + strlen(prefix) : NULL;
    return branch && matches(pattern, text_copy(branch, strcspn(branch, "\r\n")), 0);
}

/* By these a repository only chooses among files that the caller's settings name. */
static bool condition_holds(const Settings *settings, const char *condition, const char *file)
{
    const char *const by_remote = "hasconfig:remote.*.url:";
    const char *pattern = strchrnul(condition, ':') + 1;
    if (text_starts(condition, "gitdir:") || text_starts(condition, "gitdir/i:"))
        return is_at(settings, pattern, file, strchr(condition, ':')[-1] == 'i' ? FNM_CASEFOLD : 0);
    if (text_starts(condition, "onbranch:"))
        return is_on_branch(settings, pattern);
    return text_starts(condition, by_remote) && has_remote(settings, condition + strlen(by_remote));
}

static void take(Settings *settings, const char *key, const char *value, const char *file)
{
    for (size_t i = 0; i < COUNT(identity_keys); i++)
        if (strcasecmp(key, identity_keys[i]) == 0)
            settings->identity[i] = value;
    if (strcasecmp(key, "safe.directory") == 0 && !*value)
        settings->safe_directories.count = 0;
    else if (strcasecmp(key, "safe.directory") == 0)
        PUSH(settings->safe_directories, *value == '~' ? expand(settings, value, file) : value);
    const char *first = strchr(key, '.'), *last = strrchr(key, '.');
    if (strcasecmp(key, "include.path") == 0 ||
        (strncasecmp(key, "includeIf.", strlen("includeIf.")) == 0 && last > first &&
         strcasecmp(last, ".path") == 0 &&
         condition_holds(settings, text_copy(first + 1, (size_t)(last - first - 1)), file)))
        read_file(settings, expand(settings, value, file));
}

/* [name] or [name "subsection"], as the start of a key. */
static const char *read_section(const char **text)
{
    const char *name = *text + 1, *end = name + strcspn(name, "\"]\n");
    Strings parts = text_split(text_copy(name, (size_t)(end - name)), " \t");
    if (*end == '"') {
        PUSH(parts, text_copy(end + 1, strcspn(end + 1, "\"\n")));
        end += 1 + strcspn(end + 1, "\"\n");
    }
    end += strcspn(end, "]\n");
    *text = end + (*end == ']');
    return text_join(parts, ".");
}

static void parse(Settings *settings, const char *text, const char *path, Taker *take_one)
{
    const char *section = "";
    while (*(text += strspn(text, " \t\r\n"))) {
        if (*text == '[') {
            section = read_section(&text);
            continue;
        }
        const char *name = text_copy(text, strcspn(text, " \t=#;\n"));
        text += strlen(name);
        text += strspn(text, " \t");
        if (*text == '=') {
            text++;
            take_one(settings, text_format("%s.%s", section, name), read_value(&text), path);
        }
        text += strcspn(text, "\n");
    }
}

/* What a command could have written would let it choose which of the caller's files are read. */
static void read_file(Settings *settings, const char *path)
{
    const char *text = settings->files_read++ < MOST_FILES ? read_small_file(AT_FDCWD, path) : NULL;
    if (!text)
        return;
    if (rules_ops_at(settings->grant->granted.fs, resolve(path).real) & OPS_WRITING)
        settings->files_read = MOST_FILES;
    parse(settings, text, path, take);
}

static void read_callers(Settings *settings)
{
    const Places *places = &settings->grant->places;
    const char *system = getenv("GIT_CONFIG_SYSTEM"), *global = getenv("GIT_CONFIG_GLOBAL");
    const char *email = getenv("EMAIL");
    if (email && *email)
        take(settings, "user.email", email, "/");
    if (!getenv("GIT_CONFIG_NOSYSTEM"))
        read_file(settings, system ? system : GIT_SYSTEM_FILE);
    if (!global)
        read_file(settings, path_join(path_parent(places->config), "git/config"));
    read_file(settings, global ? global : path_join(places->home, ".gitconfig"));
    const char *count = getenv("GIT_CONFIG_COUNT");
    for (long i = 0; count && i < strtol(count, NULL, 10); i++) {
        const char *key = getenv(text_format("GIT_CONFIG_KEY_%ld", i));
        const char *value = getenv(text_format("GIT_CONFIG_VALUE_%ld", i));
        if (!key || !value)
            break;
        take(settings, key, value, "/");
    }
}

/* Under sudo, git trusts what belongs to the user who called sudo. */
static void trust_sudo_user(Settings *settings)
{
    const char *uid = getenv("SUDO_UID"), *workspace = settings->grant->places.workspace;
    struct stat info;
    if (uid && getuid() == 0 && stat(workspace, &info) == 0 &&
        text_equal(uid, text_format("%u", info.st_uid)))
        PUSH(settings->safe_directories, workspace);
}

static void add_setting(Buffer *out, const char *key, const char *value)
{
    buffer_format(out, "[%.*s]\n\t%s = \"", (int)strcspn(key, "."), key, strchr(key, '.') + 1);
    for (const char *c = value; *c; c++)
        buffer_format(out, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c == '\n' ? ' ' : *c);
    buffer_add_text(out, "\"\n");
}

static const char *compose(const Grant *grant)
{
    Settings settings = {grant};
    Buffer out = {0};
    read_callers(&settings);
    trust_sudo_user(&settings);
    for (size_t i = 0; i < COUNT(identity_keys); i++)
        if (settings.identity[i])
            add_setting(&out, identity_keys[i], settings.identity[i]);
    EACH (folder, settings.safe_directories) {
        const char *fixed = text_copy(*folder, strcspn(*folder, "*"));
        if (!*fixed || (*fixed == '/' && rules_ops_within(grant->view, path_normalise(fixed))))
            add_setting(&out, "safe.directory", *fixed ? grant_inside(grant, *folder) : *folder);
    }
    return out.length ? buffer_keep(&out) : NULL;
}

void plan_git_config(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    const char *text = compose(grant), *place = path_join(sandbox->spec.scratch, "gitconfig");
    if (!text)
        return;
    bool shows_hosts = grant->allowed.rootfs.count || grant_shows(grant, GIT_SYSTEM_FILE);
    if (sandbox->has_own_root && !shows_hosts)
        place = GIT_SYSTEM_FILE;
    else
        PUSH(sandbox->variables, text_format("GIT_CONFIG_SYSTEM=%s", place));
    PLAN(sandbox, STEP_FILE, place,
         text_format("%s%s", shows_hosts ? "[include]\n\tpath = " GIT_SYSTEM_FILE "\n" : "", text),
         .ops = OP_READ);
    sandbox->git_config = place;
}

#include "monitor/plan/git_config.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/fd.h"

#define SYSTEM_FILE "/etc/gitconfig"

enum { MOST_FILES = 32 };

static const char *const identity_keys[] = {"user.name",    "user.email",     "author.name",
                                            "author.email", "committer.name", "committer.email"};

typedef struct {
    const Grant *grant;
    const char *identity[COUNT(identity_keys)];
    Strings safe_directories;
    size_t files_read;
} Settings;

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

/* Of the conditions of `includeIf`, only those on the repository's place. */
static bool condition_holds(const Settings *settings, const char *condition, const char *file)
{
    int flags = text_starts(condition, "gitdir/i:") ? FNM_CASEFOLD : 0;
    if (!flags && !text_starts(condition, "gitdir:"))
        return false;
    const char *pattern = strchr(condition, ':') + 1;
    pattern = text_starts(pattern, "./")                      ? expand(settings, pattern + 2, file)
              : text_starts(pattern, "~/") || *pattern == '/' ? expand(settings, pattern, file)
                                                              : text_format("*/%s", pattern);
    return fnmatch(text_format("%s%s", pattern, text_ends(pattern, "/") ? "*" : ""),
                   path_join(settings->grant->places.workspace, ".git"), flags) == 0;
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

/* What a command could have written would let it choose which of the caller's files are read. */
static void read_file(Settings *settings, const char *path)
{
    const char *text = settings->files_read++ < MOST_FILES ? read_small_file(AT_FDCWD, path) : NULL;
    const char *section = "";
    if (text && rules_ops_at(settings->grant->granted.fs, resolve(path).real) & OPS_WRITING)
        settings->files_read = MOST_FILES;
    while (text && *(text += strspn(text, " \t\r\n"))) {
        if (*text == '[') {
            section = read_section(&text);
            continue;
        }
        const char *name = text_copy(text, strcspn(text, " \t=#;\n"));
        text += strlen(name);
        text += strspn(text, " \t");
        if (*text == '=') {
            text++;
            take(settings, text_format("%s.%s", section, name), read_value(&text), path);
        }
        text += strcspn(text, "\n");
    }
}

static void read_callers(Settings *settings)
{
    const Places *places = &settings->grant->places;
    const char *system = getenv("GIT_CONFIG_SYSTEM"), *global = getenv("GIT_CONFIG_GLOBAL");
    if (!getenv("GIT_CONFIG_NOSYSTEM"))
        read_file(settings, system ? system : SYSTEM_FILE);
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
    bool shows_hosts = grant->allowed.rootfs.count || grant_shows(grant, SYSTEM_FILE);
    if (sandbox->has_own_root && !shows_hosts)
        place = SYSTEM_FILE;
    else
        PUSH(sandbox->variables, text_format("GIT_CONFIG_SYSTEM=%s", place));
    PLAN(sandbox, STEP_FILE, place,
         text_format("%s%s", shows_hosts ? "[include]\n\tpath = " SYSTEM_FILE "\n" : "", text),
         .ops = OP_READ);
    sandbox->has_git_config = true;
}

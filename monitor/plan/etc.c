#include "monitor/plan/etc.h"

#include <glob.h>
#include <strings.h>
#include <sys/utsname.h>

#include "base/fd.h"
#include "monitor/plan/pinned_hosts.h"

enum { MOST_SSH_FILES = 64 };

static bool is_shown(const Sandbox *sandbox, const char *path)
{
    return rules_ops_at(sandbox->grant->view, path);
}

static bool is_hidden(const Sandbox *sandbox, const char *path)
{
    return rules_ops_at(sandbox->needs.masks.rules, path) == MASK_HIDDEN;
}

static void plan_file(Sandbox *sandbox, const char *path, const char *contents)
{
    if (!is_shown(sandbox, path) || !is_hidden(sandbox, path))
        PLAN(sandbox, STEP_FILE, path, contents, .ops = OP_READ);
}

/* The host's file if the command may read it, or else NULL. */
static const char *shown_text(const Sandbox *sandbox, const char *path)
{
    if (!is_shown(sandbox, path) || is_hidden(sandbox, path))
        return NULL;
    const char *real = resolve(path).real;
    return rules_ops_at(sandbox->grant->view, real) & OP_READ && !is_hidden(sandbox, real)
               ? read_small_file(AT_FDCWD, real)
               : NULL;
}

/* A file that is granted by its name, or for writing, is meant as it is. */
static bool is_meant_as_it_is(const Sandbox *sandbox, const char *path)
{
    const Entry *rule = rules_nearest(sandbox->grant->view, path);
    return is_shown(sandbox, path) && (text_equal(rule->text, path) || rule->ops & OP_EDIT);
}

static const char *host_file(const char *path)
{
    const char *text = read_small_file(AT_FDCWD, path);
    return text ? text : "";
}

/* The line of a passwd or group file for this id, or NULL. */
static const char *account_with(Strings lines, unsigned id)
{
    const char *field = text_format(":%u:", id);
    EACH (line, lines) {
        const char *name_end = strchr(*line, ':');
        const char *password_end = name_end ? strchr(name_end + 1, ':') : NULL;
        if (password_end && text_starts(password_end, field))
            return *line;
    }
    return NULL;
}

/* The command's own line goes first. The host's file may lack it, as with LDAP, or name a home
 * that is not the command's. */
static void plan_accounts(Sandbox *sandbox, const char *path, unsigned id, bool is_callers_id,
                          const char *own, const char *others)
{
    const char *shown = shown_text(sandbox, path);
    Strings hosts = text_split(shown ? shown : "", "\n"), lines = {0};
    const char *listed = account_with(hosts, id);
    bool will_do = is_meant_as_it_is(sandbox, path) ? listed || !shown
                                                    : listed && text_equal(path, "/etc/group");
    if (is_callers_id && will_do)
        return;
    PUSH(lines, own);
    EACH (line, hosts)
        if (*line != listed)
            PUSH(lines, *line);
    plan_file(sandbox, path, text_format("%s\n%s", text_join(lines, "\n"), shown ? "" : others));
}

static void plan_users(Sandbox *sandbox)
{
    const SandboxSpec *spec = &sandbox->spec;
    plan_accounts(
        sandbox, "/etc/passwd", spec->uid, spec->uid == spec->outer_uid,
        text_format("%s:x:%u:%u::%s:/bin/sh", sandbox->user, spec->uid, spec->gid, sandbox->home),
        "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/nonexistent:/bin/false\n");
    plan_accounts(sandbox, "/etc/group", spec->gid, spec->gid == spec->outer_gid,
                  text_format("%s:x:%u:", sandbox->user, spec->gid),
                  "root:x:0:\nnogroup:x:65534:\n");
}

static bool hosts_has(const char *text, const char *address, const char *name)
{
    Strings lines = text_data_lines(text);
    EACH (line, lines) {
        Strings words = text_split(text_copy(*line, strcspn(*line, "#")), " \t");
        if (strings_have(words, name) && (!address || text_equal(words.at[0], address)))
            return true;
    }
    return false;
}

/* The host's lines, where they apply, and then those that they lack. */
static void plan_hosts(Sandbox *sandbox, const char *host_name)
{
    const char *const path = "/etc/hosts";
    const SandboxSpec *spec = &sandbox->spec;
    PinnedHosts pinned = pinned_hosts(sandbox->grant);
    if (!spec->has_relay && !pinned.count && is_meant_as_it_is(sandbox, path))
        return;
    const char *shown = spec->has_relay ? NULL : shown_text(sandbox, path);
    const char *text = shown ? shown : spec->has_host_network ? host_file(path) : "";
    const char *added = text_format(
        "%s%s%s", hosts_has(text, "127.0.0.1", "localhost") ? "" : "127.0.0.1 localhost\n",
        hosts_has(text, "::1", "localhost") ? "" : "::1 localhost\n",
        hosts_has(text, NULL, host_name) ? "" : text_format("127.0.0.1 %s\n", host_name));
    if (!shown || *added || pinned.count)
        plan_file(sandbox, path, pinned_hosts_file(pinned, text_format("%s\n%s", text, added)));
}

/* With no search list, glibc takes one from a dotted host name. musl before 1.2.4 fails on
 * `search .`, unless ndots keeps it from searching. */
static const char *without_search(const char *host_name)
{
    return strchr(host_name, '.') ? "search .\noptions ndots:0\n" : "";
}

static void plan_resolver(Sandbox *sandbox, const char *host_name)
{
    const char *const path = "/etc/resolv.conf", *const empty_search = "\nsearch .\n";
    if (sandbox->spec.has_relay) {
        plan_file(sandbox, path,
                  text_format("nameserver " RESOLVER_ADDRESS "\n%soptions attempts:2\n",
                              without_search(host_name)));
    } else if (sandbox->spec.has_host_network) {
        const char *text = host_file(path), *search = strstr(text, empty_search);
        plan_file(sandbox, path,
                  !search ? text
                          : text_format("%.*s\n%s%s", (int)(search - text), text,
                                        without_search(host_name), search + strlen(empty_search)));
    }
}

static void add_included(const char *pattern, Strings *files)
{
    glob_t found = {0};
    if (glob(path_join("/etc/ssh", pattern), 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc && files->count < MOST_SSH_FILES; i++) {
            const char *real = resolve(found.gl_pathv[i]).real;
            if (!strings_have(*files, real))
                PUSH(*files, real);
        }
    }
    globfree(&found);
}

/* ssh stops at an included file that is neither root's nor the user's, and here root's files show
 * as nobody's. So those that it would accept outside are covered with the command's own copies. */
static void plan_ssh_settings(Sandbox *sandbox)
{
    Strings files = {0};
    if (sandbox->spec.outer_uid != 0 && is_shown(sandbox, "/etc/ssh/ssh_config"))
        PUSH(files, "/etc/ssh/ssh_config");
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.at[i], *text = shown_text(sandbox, path);
        struct stat info;
        if (text && i > 0 && stat(path, &info) == 0 && info.st_uid == 0 &&
            !(info.st_mode & (S_IWGRP | S_IWOTH)))
            plan_file(sandbox, path, text);
        Strings lines = text_data_lines(text ? text : "");
        EACH (line, lines) {
            Strings words = text_split(*line, " \t=\"");
            for (size_t w = 1; w < words.count && strcasecmp(words.at[0], "Include") == 0; w++)
                add_included(words.at[w], &files);
        }
    }
}

void plan_etc(Sandbox *sandbox)
{
    struct utsname system = {.nodename = "sandbox"};
    uname(&system);
    plan_users(sandbox);
    if (sandbox->spec.has_relay || !is_shown(sandbox, "/etc/nsswitch.conf"))
        plan_file(sandbox, "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
    /* Without it glibc stops at a name's first line, and localhost has two. */
    if (!is_shown(sandbox, "/etc/host.conf"))
        plan_file(sandbox, "/etc/host.conf", "multi on\n");
    plan_hosts(sandbox, system.nodename);
    plan_resolver(sandbox, system.nodename);
    plan_ssh_settings(sandbox);
}

#include "policy/grant/view.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>

#include "policy/keys/lists.h"
#include "policy/sources/builtin.h"

static void add_resolved(Grant *grant, Entries *rules, const char *path, Resolved resolved)
{
    if (!resolved.type)
        return;
    PUSH(
        *rules,
        (Entry){.text = resolved.real, .spelled = path, .ops = OPS_READING, .type = resolved.type});
    EACH (link, resolved.links)
        PUSH(grant->links, *link);
}

static void add_readable(Grant *grant, Entries *rules, const char *path)
{
    add_resolved(grant, rules, path, lookup(grant->places.lookups, path));
}

static void add_matches(Grant *grant, Entries *rules, const char *pattern)
{
    glob_t found = {0};
    if (!strchr(pattern, '*'))
        add_readable(grant, rules, pattern);
    else if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_readable(grant, rules, text_format("%s", found.gl_pathv[i]));
    globfree(&found);
}

/* What follows the first component of `line`, if that matches; else NULL. It may end in a star. */
static const char *rest_after(const char *line, const char *name)
{
    while (*name && *line == *name && *line != '*')
        line++, name++;
    return *line == '*' ? line + 1 : !*name && (!*line || *line == '/') ? line : NULL;
}

/* Most of the list is absent on any one system, and some of it is patterns: read /etc once. */
static void add_from_etc(Grant *grant, Entries *rules, Strings wanted)
{
    bool is_real = !lookup(grant->places.lookups, "/etc").links.count;
    DIR *etc = opendir("/etc");
    for (const struct dirent *entry; etc && (errno = 0, entry = readdir(etc));) {
        EACH (line, wanted) {
            const char *rest = **line == *entry->d_name ? rest_after(*line, entry->d_name) : NULL;
            const char *path = rest ? text_format("/etc/%s%s", entry->d_name, rest) : NULL;
            if (path && !*rest && is_real && (entry->d_type == DT_REG || entry->d_type == DT_DIR))
                add_resolved(grant, rules, path, (Resolved){path, DTTOIF(entry->d_type)});
            else if (path)
                add_matches(grant, rules, path);
        }
    }
    if (errno)
        lookup_failed(grant->places.lookups, "/etc");
    if (etc)
        closedir(etc);
}

/* An image brings all of it but the kernel's part. */
static void add_baseline(Grant *grant, Entries *rules)
{
    Strings lines = text_data_lines(builtin_text("baseline.list")), in_etc = {0};
    EACH (line, lines) {
        if (grant->allowed.rootfs.count && !path_within(*line, "/sys"))
            continue;
        if (path_within(*line, "/etc"))
            PUSH(in_etc, path_relative(*line, "/etc"));
        else
            add_readable(grant, rules, *line);
    }
    if (in_etc.count)
        add_from_etc(grant, rules, in_etc);
}

/* Else a SKILL.md in a repository would open the whole repository, whatever the ceiling says. */
static void add_skill(Grant *grant, Entries *rules)
{
    const Key *fs = key_named("fs");
    Entries own = {0};
    add_readable(grant, &own, grant->skill.folder);
    if (path_within(grant->places.workspace, grant->skill.folder)) {
        fs->kind->intersect(fs, own, grant->allowed.fs, &own);
        if (grant->skill.script)
            add_readable(grant, rules, grant->skill.script);
    }
    EACH (rule, own)
        if (rule->type)
            PUSH(*rules, *rule);
}

/* The view knows how much of the skill's folder is readable; its baseline is only for commands. */
static Entries with_skill_folder(const Grant *grant)
{
    const char *folder = grant->skill.folder;
    Entries rules = list_concat(grant->granted.fs, (Entries){0});
    PUSH(rules, (Entry){.text = folder,
                        .spelled = folder,
                        .ops = rules_ops_at(grant->view, folder) & OPS_READING,
                        .type = S_IFDIR});
    EACH (rule, grant->view)
        if (path_within(rule->text, folder))
            PUSH(rules, *rule);
    return rules_normalise(rules);
}

/* An interpreter is handed its script as it was typed. A program is started by a name that works.
 */
static void add_spellings(Grant *grant)
{
    Links typed[] = {grant->places.links, grant->skill.links,
                     grant->command.script ? grant->command.links : (Links){0}};
    for (size_t i = 0; i < COUNT(typed); i++)
        EACH (link, typed[i])
            PUSH(grant->links, *link);
}

bool view_leads_to(const Grant *grant, const Link *link)
{
    EACH (socket, grant->granted.unix_sockets)
        if (path_within(socket->text, link->leads_to))
            return true;
    return rules_ops_within(grant->view, link->leads_to);
}

void view_compose(Grant *grant)
{
    Entries rules = {0};
    add_baseline(grant, &rules);
    add_spellings(grant);
    EACH (rule, grant->allowed.base_read)
        if (rule->type)
            PUSH(rules, *rule);
    EACH (rule, grant->machine.rules)
        PUSH(rules, *rule);
    if (grant->skill.folder)
        add_skill(grant, &rules);
    grant->unasked = rules;
    rules = list_concat(grant->granted.fs, rules);
    EACH (rule, rules) {
        const Guard *guard = grant_guard_over(grant, rule->text);
        rule->ops = guard && guard->is_hidden ? 0 : rule->ops;
    }
    grant->view = rules_normalise(rules);
    grant->tool_view = grant->skill.folder ? with_skill_folder(grant) : grant->granted.fs;
}

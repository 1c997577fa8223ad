#include "monitor/trace/routine.h"

#include <fnmatch.h>

#include "policy/sources/builtin.h"

static Strings patterns_after(Strings lines, const char *word)
{
    Strings patterns = {0};
    EACH (line, lines)
        if (text_starts(*line, word))
            PUSH(patterns, *line + strlen(word));
    return patterns;
}

Routine routine_load(void)
{
    Strings lines = text_data_lines(builtin_text("routine.list"));
    return (Routine){patterns_after(lines, "own "),   patterns_after(lines, "any "),
                     patterns_after(lines, "read "),  patterns_after(lines, "search "),
                     patterns_after(lines, "above "), patterns_after(lines, "system "),
                     patterns_after(lines, "call ")};
}

/* Comparing what is literal spares fnmatch nearly all of the work. */
static bool matches(const char *pattern, const char *path)
{
    size_t same = 0;
    while (pattern[same] && pattern[same] == path[same])
        same++;
    if (*pattern == '*' && !strchr(pattern + 1, '*') && !strstr(path, pattern + 1))
        return false;
    return (!pattern[same] || pattern[same] == '*') && fnmatch(pattern, path, FNM_LEADING_DIR) == 0;
}

static const char *any_matches(Strings patterns, const char *home, const char *path)
{
    const char *in_home = path_within(path, home) ? path + strlen(home) : "";
    EACH (pattern, patterns)
        if (**pattern == '~' ? matches(*pattern + 1, in_home) : matches(*pattern, path))
            return *pattern;
    return NULL;
}

static bool only_reads(Intent intent)
{
    return intent == INTENT_LOOK || intent == INTENT_READ;
}

bool routine_is_own(const Routine *routine, const char *path)
{
    return any_matches(routine->own, "/", path);
}

const char *routine_probe(const Routine *routine, const Grant *grant, const char *path,
                          Intent intent)
{
    const char *pattern = any_matches(routine->any, grant->places.home, path);
    return pattern || !only_reads(intent) ? pattern
                                          : any_matches(routine->read, grant->places.home, path);
}

static bool is_above_project(const Grant *grant, const char *folder)
{
    const char *workspace = grant->places.workspace, *skill = grant->skill.folder;
    return !path_within(folder, workspace) &&
           (path_within(workspace, folder) || (skill && path_within(path_parent(skill), folder)));
}

bool routine_is_search(const Routine *routine, const Grant *grant, const char *path, Intent intent,
                       bool is_folder)
{
    if (!only_reads(intent))
        return false;
    return (is_folder && any_matches(routine->search, grant->places.home, path)) ||
           (strings_have(routine->above, path_name(path)) &&
            is_above_project(grant, path_parent(path)));
}

bool routine_is_system(const Routine *routine, const char *path)
{
    return any_matches(routine->system, "/", path);
}

#include "policy/grant/discover.h"

#include "base/warning.h"
#include "policy/sources/mentions.h"
#include "policy/sources/wrappers.h"

/* The first of `names` that is a file in one of `folders`, or NULL. */
static const char *first_file(const Grant *grant, const char *cwd, Strings folders, Strings names)
{
    EACH (folder, folders) {
        EACH (name, names) {
            const char *path = grant_if_moved(grant, path_join(path_join(cwd, *folder), *name));
            if (S_ISREG(lookup(grant->places.lookups, path).type))
                return path;
        }
    }
    return NULL;
}

static const char *assigned(const Invocation *call, const char *prefix)
{
    const char *value = "";
    EACH (assignment, call->assignments)
        if (text_starts(*assignment, prefix))
            value = *assignment + strlen(prefix);
    return value;
}

/* The file that the call's own variables make it start, or NULL. */
static const char *file_chosen(const Grant *grant, const Invocation *call)
{
    Strings names = {0};
    if (call->module)
        return first_file(grant, call->cwd,
                          text_split(text_format(".:%s", assigned(call, "PYTHONPATH=")), ":"),
                          command_module_files(call->module));
    if (!strchr(call->words.at[0], '/'))
        PUSH(names, call->words.at[0]);
    return first_file(grant, call->cwd, text_split(assigned(call, "PATH="), ":"), names);
}

static Command command_of(const Grant *grant, const Invocation *call)
{
    Places places = grant->places;
    Strings words = {0};
    Command command = {0};
    const char *file = file_chosen(grant, call);
    places.cwd = grant_if_moved(grant, call->cwd);
    if (file)
        PUSH(words, file);
    for (size_t i = file && !call->module; i < call->words.count; i++)
        PUSH(words, grant_if_moved(grant, call->words.at[i]));
    /* Only cordon knows aliases, so a wrapper would not find one. */
    if ((file || !call->module) && words.count && *words.at[0] != '@')
        command_find(words, (Entries){0}, &places, &command);
    return command;
}

static bool take_off_wrapper(Grant *grant)
{
    if (grant->wrappers == WRAPPERS_MAX || !wrapper_peel(&grant->call))
        return false;
    grant->wrappers++;
    grant->inner = command_of(grant, &grant->call);
    return true;
}

static bool find_named(Grant *grant, const char *folder)
{
    do {
        if (!skill_at(folder, &grant->inner, &grant->places, &grant->skill))
            return false;
    } while (!grant->skill.script && take_off_wrapper(grant));
    return true;
}

static void say_if_mentioned(const Grant *grant)
{
    Strings words = {0};
    EACH (word, grant->command.words)
        PUSH(words, grant_if_moved(grant, *word));
    Skill skill = mentioned_skill(words, &grant->places);
    if (skill.folder)
        warning("the command names %s, but is not held to that skill's declaration; to hold it, "
                "pass --skill %s",
                places_shorten(&grant->places, skill.script),
                places_shorten(&grant->places, skill.folder));
}

/* An interpreter or a wrapper opens the script by the name that it was given. */
static void keep_spellings(Grant *grant)
{
    Resolved cwd = lookup(grant->places.lookups, grant_if_moved(grant, grant->call.cwd));
    grant->call.cwd = S_ISDIR(cwd.type) ? cwd.real : grant->places.cwd;
    if (!grant->skill.script)
        return;
    EACH (link, grant->inner.links)
        PUSH(grant->links, *link);
    EACH (link, cwd.links)
        PUSH(grant->links, *link);
}

bool discover_skill(Grant *grant, const Request *request)
{
    bool searches = !request->skill && !request->no_skill && grant->allowed.skills;
    grant->inner = grant->command;
    grant->call = (Invocation){grant->command.words, grant->places.cwd, grant->places.home};
    if (request->skill && !find_named(grant, request->skill))
        return false;
    for (bool goes_on = searches; goes_on;) {
        grant->skill = skill_search(&grant->inner, &grant->places);
        goes_on = !grant->skill.folder && take_off_wrapper(grant);
    }
    if (searches && !grant->skill.folder && !request->declare)
        say_if_mentioned(grant);
    keep_spellings(grant);
    return true;
}

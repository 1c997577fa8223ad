#include "policy/grant/entitle.h"

#include "base/warning.h"
#include "policy/grant/drops.h"
#include "policy/keys/lists.h"

static bool has_link_in_working_tree(const Grant *grant, Links links, Strings except)
{
    const char *workspace = grant->places.workspace;
    EACH (link, links)
        if (!text_equal(workspace, "/") && path_within(link->path, workspace) &&
            !paths_around(except, link->path))
            return true;
    return false;
}

const char *entitle_objection(const Grant *grant, Strings folders, const char *list)
{
    const Command *command = &grant->command;
    if (!grant->skill.folder || !paths_around(folders, grant->skill.folder))
        return text_format("%s does not list this skill's folder", list);
    if (grant->wrappers && grant->skill.script)
        return "a wrapper could run code from outside the skill; start the script without one";
    if (!grant->skill.script)
        return "the command is not a script of this skill";
    bool is_interpreted = command->script || command_is_interpreter(path_name(command->program));
    if (is_interpreted && !command->runs_only_script)
        return "the interpreter or its options could run code from outside the skill";
    if (has_link_in_working_tree(grant, command->links, folders))
        return "a link in the workspace leads to the script; name its real path";
    return NULL;
}

/* A link that a repository ships may not choose the folder. */
static Strings real_folders(const Grant *grant, Strings written)
{
    const Places *places = &grant->places;
    Strings real = {0};
    EACH (folder, written) {
        Resolved found = lookup(places->lookups, places_expand(places, *folder));
        if (path_within(places->home, places->workspace) ||
            !has_link_in_working_tree(grant, found.links, (Strings){0}))
            PUSH(real, found.real);
    }
    return real;
}

/* Every ceiling's list applies. */
static const char *reason_to_withhold(const Grant *grant, const char *name, bool *is_limited)
{
    const char *reason = NULL;
    EACH (ceiling, grant->ceilings.each) {
        const Entry *secret = list_find(ceiling->secrets, name);
        if (reason || !secret || !secret->skills)
            continue;
        *is_limited = true;
        reason = !grant->skill.folder
                     ? "the ceiling keeps it for the skills that it lists"
                     : entitle_objection(grant, real_folders(grant, *secret->skills),
                                         "the secret's `skills`");
    }
    return reason;
}

void entitle_secrets(Grant *grant, const Request *request)
{
    Entries secrets = grant->granted.secrets;
    bool is_discovered = grant->skill.folder && !request->skill && !request->declare;
    grant->granted.secrets = (Entries){0};
    EACH (secret, secrets) {
        bool is_limited = false;
        const char *reason = reason_to_withhold(grant, secret->text, &is_limited);
        if (reason)
            drop(grant, secret, reason);
        else
            PUSH(grant->granted.secrets, *secret);
        if (is_discovered && !is_limited && list_has(grant->declared.secrets, secret->text))
            warning("%s asks for the secret %s and gets it, as any skill would; a ceiling can "
                    "limit that with the secret's `skills`",
                    places_shorten(&grant->places, grant->declared.origin), secret->text);
    }
}

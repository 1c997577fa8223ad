/* The `deny` and `protect` keys. Each entry is one author's whole list, because an exception
 * holds only within the list that makes it. */
#include "policy/keys/glob_lists.h"

#include <limits.h>

#include "policy/keys/glob_slips.h"
#include "policy/keys/lists.h"
#include "policy/paths/git.h"
#include "policy/paths/wildcard.h"

static bool check_parts(const char *glob)
{
    Strings parts = path_components(glob);
    size_t count = parts.count;
    EACH (part, parts) {
        const char *inner = strstr(*part + 1, "**");
        if (inner && (inner[2] || part != &parts.at[parts.count - 1]))
            return fail("** inside a name is unclear; write a*b, or a*/**/*b");
        if (strpbrk(*part, "?[") && !wildcard_fits(*part))
            return fail("more than the limit of %d different characters beyond ASCII in one name",
                        WILDCARD_MAX_LETTERS);
        count += text_starts(*part, "**") && (*part)[2];
    }
    return count <= GLOB_MAX_PARTS || fail("more than the limit of %d components", GLOB_MAX_PARTS);
}

static bool add_glob(const Key *key, const char *text, Entries *lists)
{
    const char *glob = text + (*text == '!');
    if (strlen(glob) >= PATH_MAX)
        return fail("more than the limit of %d bytes", PATH_MAX - 1);
    if (!*glob || !check_parts(glob))
        return false;
    /* A comma-separated string has already been cut in the middle of its braces. */
    const char *brace = strchr(glob, '{');
    if (brace && brace[strcspn(brace, ",}")] != '}')
        return fail("braces are not expanded; list each alternative");
    if (lists->count == 0)
        PUSH(*lists, (Entry){.key = key});
    Entry *list = lists->at;
    PUSH(list->words, text);
    list->text = list->spelled = text;
    return true;
}

/* A guess that is no glob is passed over: the warning has been given. */
static void add_guesses(const Key *key, Strings guesses, Entries *lists)
{
    EACH (guess, guesses)
        if (lists->count && lists->at->words.count < LIST_MAX_ITEMS &&
            !strings_have(lists->at->words, *guess))
            add_glob(key, *guess, lists);
}

static bool read_glob(const Key *key, const char *text, Entries *lists)
{
    if (!add_glob(key, text, lists))
        return false;
    add_guesses(key, slips_check_glob(key, text), lists);
    return true;
}

static bool read_globs(const Key *key, const Node *value, Entries *lists)
{
    if (!list_read(key, value, lists))
        return false;
    add_guesses(key, slips_check_layout(key, value), lists);
    return true;
}

static bool covers_list(const Entry *wide, const Entry *narrow)
{
    for (size_t i = 0; i < wide->words.count && i < narrow->words.count; i++)
        if (!text_equal(wide->words.at[i], narrow->words.at[i]))
            return false;
    return wide->words.count == narrow->words.count;
}

static bool intersect_lists(const Key *key, Entries a, Entries b, Entries *common)
{
    Entries both = list_concat(a, b);
    EACH (list, both)
        list->text = text_join(list->words, "\n"); /* gives them an order */
    return intersect_restrictions(key, both, (Entries){0}, common);
}

static Strings show_lists(Entries lists)
{
    Strings shown = {0};
    EACH (list, lists)
        EACH (glob, list->words)
            PUSH(shown, *glob);
    return shown;
}

const Kind kind_globs = {
    .forms = "globs, such as [\"**/.env\", \".git/**\", \"!docs/.env\"]",
    .item = read_glob,
    .node = read_globs,
    .intersect = intersect_lists,
    .covers = covers_list,
    .show_list = show_lists,
};

/* What is protected in .git is protected wherever git really keeps it. */
static void follow_git(Globs *globs, Strings list, const Places *places)
{
    bool names_git = false;
    EACH (glob, list)
        names_git = names_git || glob_below_git(*glob);
    Strings folders = names_git ? git_folders_elsewhere(places) : (Strings){0};
    EACH (folder, folders)
        globs_add_git_list(globs, list, *folder, places);
}

Globs globs_compile(const Policy *policy, const Places *places)
{
    Globs globs = {0};
    EACH (list, policy->deny) {
        slips_check_root("deny", list->words, places->workspace);
        globs_add_list(&globs, list->words, VERDICT_DENIED, places);
    }
    EACH (list, policy->protect) {
        slips_check_root("protect", list->words, places->workspace);
        globs_add_list(&globs, list->words, VERDICT_PROTECTED, places);
        follow_git(&globs, list->words, places);
    }
    return globs;
}

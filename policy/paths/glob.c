/* A state holds a word per glob, with bit n set if n of its parts can have matched, and then a
 * word per list: 0, or 1 + the index of the glob that covers the path. */
#include "policy/paths/glob.h"

#include <errno.h>
#include <limits.h>

#include "policy/paths/wildcard.h"

#define WILDCARDS "*?[\\"

static GlobPart compile_part(const char *text)
{
    size_t length = strlen(text), plain = strcspn(text, WILDCARDS);
    if (text_equal(text, "**"))
        return (GlobPart){PART_ANY_DEPTH, text, length};
    if (plain == length)
        return (GlobPart){PART_LITERAL, text, length};
    if (plain == length - 1 && text[plain] == '*')
        return (GlobPart){PART_PREFIX, text, plain};
    if (*text == '*' && !strpbrk(text + 1, WILDCARDS))
        return (GlobPart){PART_SUFFIX, text + 1, length - 1};
    return (GlobPart){PART_WILD, text, length};
}

/* "**.key" crosses folders like any other **. */
static void add_part(Glob *glob, const char *text)
{
    if (text_starts(text, "**") && text[2]) {
        PUSH(glob->parts, compile_part("**"));
        text++;
    }
    PUSH(glob->parts, compile_part(text));
}

/* Returns the glob's literal start as a path. The workspace's own name is never a pattern. */
static const char *split_glob(const char *text, const Places *places, Glob *glob)
{
    const char *root = *text == '/'             ? "/"
                       : path_within(text, "~") ? places->home
                                                : places->workspace;
    Strings parts = path_components(text + path_within(text, "~"));
    EACH (part, parts) {
        if (!glob->parts.count && !strpbrk(*part, WILDCARDS))
            root = path_normalise(path_join(root, *part));
        else if (text_equal(*part, ".."))
            glob->parts.count -= glob->parts.count > 0;
        else if (!text_equal(*part, "."))
            add_part(glob, *part);
    }
    /* All that is in a folder is covered by covering the folder. */
    while (!glob->is_exception && glob->parts.count &&
           glob->parts.at[glob->parts.count - 1].type == PART_ANY_DEPTH) {
        glob->parts.count--;
        glob->needs_folder = true;
    }
    return root;
}

static void note_file(Globs *globs, const Resolved *through, Lookups *lookups)
{
    struct stat info = {.st_mode = through->type};
    const char *path = through->real;
    while (through->problem && !lookup_stat(lookups, path, &info) && errno == ENOTDIR)
        path = path_parent(path);
    if (S_ISREG(info.st_mode))
        PUSH(globs->files, path);
}

static void add_glob(Globs *globs, const char *written, const char *text, Verdict effect,
                     const Places *places)
{
    Glob glob = {.written = written, .list = globs->lists.count, .is_exception = *written == '!'};
    const char *root = split_glob(text, places, &glob);
    glob.root = path_components(root);
    PUSH(globs->globs, glob);

    /* A glob spelled through a link also holds where the link leads. A denied name that is itself
     * a link is masked, and what it points to keeps its own name. */
    bool ends_here = effect == VERDICT_DENIED && !glob.parts.count && !glob.needs_folder;
    Resolved through = lookup(places->lookups, ends_here ? path_parent(root) : root);
    note_file(globs, &through, places->lookups);
    if (!through.links.count || (glob.is_exception && path_within(root, places->workspace)))
        return;
    glob.root =
        path_components(ends_here ? path_join(through.real, path_name(root)) : through.real);
    PUSH(globs->globs, glob);
    EACH (link, through.links)
        PUSH(globs->links, *link);
}

void globs_add_list(Globs *globs, Strings list, Verdict effect, const Places *places)
{
    EACH (written, list)
        add_glob(globs, *written, *written + (**written == '!'), effect, places);
    PUSH(globs->lists, effect);
}

const char *glob_below_git(const char *written)
{
    const char *text = written + (*written == '!');
    text += text_starts(text, "./") ? 2 : 0;
    return path_within(text, ".git") ? text_format(".%s", text + strlen(".git")) : NULL;
}

void globs_add_git_list(Globs *globs, Strings list, const char *folder, const Places *places)
{
    Places there = *places;
    there.workspace = folder;
    EACH (written, list)
        if (glob_below_git(*written))
            add_glob(globs, *written, glob_below_git(*written), VERDICT_PROTECTED, &there);
    PUSH(globs->lists, VERDICT_PROTECTED);
}

size_t globs_state_size(const Globs *globs)
{
    return globs->globs.count + globs->lists.count + 1;
}

static bool part_matches(const GlobPart *part, const char *name, size_t length)
{
    switch (part->type) {
    case PART_LITERAL:
        return length == part->length && memcmp(name, part->text, length) == 0;
    case PART_PREFIX:
        return length >= part->length && memcmp(name, part->text, part->length) == 0;
    case PART_SUFFIX:
        return length >= part->length &&
               memcmp(name + length - part->length, part->text, part->length) == 0;
    default:
        return wildcard_matches(part->text, name);
    }
}

/* ** may stand for no component at all. */
static GlobState skip_any_depth(const Glob *glob, GlobState matched)
{
    for (size_t i = 0; i < glob->parts.count; i++)
        if (matched >> i & 1 && glob->parts.at[i].type == PART_ANY_DEPTH)
            matched |= UINT64_C(2) << i;
    return matched;
}

static GlobState advance(const Glob *glob, GlobState from, size_t depth, const char *name,
                         size_t length)
{
    GlobState to = 0;
    if (depth < glob->root.count) {
        to = from && text_equal(name, glob->root.at[depth]);
        return depth + 1 == glob->root.count ? skip_any_depth(glob, to) : to;
    }
    for (size_t i = 0; i < glob->parts.count; i++) {
        if (!(from >> i & 1))
            continue;
        if (glob->parts.at[i].type == PART_ANY_DEPTH)
            to |= UINT64_C(1) << i;
        else if (part_matches(&glob->parts.at[i], name, length))
            to |= UINT64_C(2) << i;
    }
    return skip_any_depth(glob, to);
}

/* Notes in the lists' words which globs are complete at this depth, and retires those matches. */
static void settle(const Globs *globs, GlobState *state, size_t depth, bool is_folder)
{
    GlobState *covering = state + globs->globs.count;
    for (int exceptions = 0; exceptions < 2; exceptions++) {
        for (size_t i = 0; i < globs->globs.count; i++) {
            const Glob *glob = &globs->globs.at[i];
            GlobState complete = UINT64_C(1) << glob->parts.count;
            if (!(state[i] & complete) || glob->is_exception != exceptions ||
                depth < glob->root.count)
                continue;
            state[i] &= ~complete;
            if (is_folder || !glob->needs_folder)
                covering[glob->list] = glob->is_exception ? 0 : i + 1;
        }
    }
}

void globs_start(const Globs *globs, GlobState *state)
{
    memset(state, 0, globs_state_size(globs) * sizeof *state);
    for (size_t i = 0; i < globs->globs.count; i++)
        state[i] = globs->globs.at[i].root.count ? 1 : skip_any_depth(&globs->globs.at[i], 1);
    settle(globs, state, 0, true);
}

void globs_step(const Globs *globs, const GlobState *from, size_t depth, const char *name,
                bool is_folder, GlobState *to)
{
    size_t length = strlen(name), count = globs->globs.count;
    GlobState any_complete = 0;
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i] ? advance(&globs->globs.at[i], from[i], depth, name, length) : 0;
        any_complete |= to[i] >> globs->globs.at[i].parts.count;
    }
    memmove(to + count, from + count, globs->lists.count * sizeof *to);
    if (any_complete)
        settle(globs, to, depth + 1, is_folder);
}

Verdict globs_verdict(const Globs *globs, const GlobState *state, const char **deciding)
{
    Verdict verdict = VERDICT_FREE;
    for (size_t list = 0; list < globs->lists.count; list++) {
        GlobState covering = state[globs->globs.count + list];
        if (covering && globs->lists.at[list] > verdict) {
            verdict = globs->lists.at[list];
            if (deciding)
                *deciding = globs->globs.at[covering - 1].written;
        }
    }
    return verdict;
}

bool globs_differ_below(const Globs *globs, const GlobState *state)
{
    Verdict verdict = globs_verdict(globs, state, NULL);
    for (size_t i = 0; i < globs->globs.count; i++) {
        const Glob *glob = &globs->globs.at[i];
        bool covered = state[globs->globs.count + glob->list];
        if (state[i] && (glob->is_exception ? covered : globs->lists.at[glob->list] > verdict))
            return true;
    }
    return false;
}

bool globs_next_names(const Globs *globs, const GlobState *state, size_t depth, Strings *names)
{
    for (size_t i = 0; i < globs->globs.count; i++)
        if (state[i] && depth >= globs->globs.at[i].root.count)
            return false;
    for (size_t i = 0; i < globs->globs.count; i++)
        if (state[i] && !strings_have(*names, globs->globs.at[i].root.at[depth]))
            PUSH(*names, globs->globs.at[i].root.at[depth]);
    return true;
}

bool globs_pass_through(const Globs *globs, const GlobState *state, size_t depth)
{
    for (size_t i = 0; i < globs->globs.count; i++)
        if (state[i] && !globs->globs.at[i].is_exception && depth < globs->globs.at[i].root.count)
            return true;
    return false;
}

Verdict globs_judge(const Globs *globs, const char *path, bool is_folder, const char **deciding)
{
    if (!globs->globs.count)
        return VERDICT_FREE;
    GlobState *state = must_have(calloc(globs_state_size(globs), sizeof *state));
    char *copy = must_have(strdup(path)), *rest = NULL;
    size_t depth = 0;
    globs_start(globs, state);
    for (char *name = strtok_r(copy, "/", &rest); name; name = strtok_r(NULL, "/", &rest))
        globs_step(globs, state, depth++, name, is_folder || (rest && *rest), state);
    Verdict verdict = globs_verdict(globs, state, deciding);
    free(copy);
    free(state);
    return verdict;
}

static bool root_lies_below(const Glob *glob, const char *path)
{
    EACH (name, glob->root) {
        if (!*(path += *path == '/'))
            return true;
        if (!path_within(path, *name))
            return false;
        path += strlen(*name);
    }
    return false;
}

bool globs_lead_below(const Globs *globs, const char *path)
{
    EACH (glob, globs->globs)
        if (!glob->is_exception && root_lies_below(glob, path))
            return true;
    return false;
}

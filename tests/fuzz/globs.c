/* The input's first line is a path. Then come `deny` globs and, after an empty line, `protect`
 * globs. The automaton must agree with a plain matcher, and a walk may skip only what is settled.
 */
#include "policy/keys/glob_lists.h"
#include "policy/paths/wildcard.h"
#include "tests/fuzz/targets.h"

enum { MAX_DEPTH = 24 };

static Strings pattern_of(const char *glob)
{
    bool is_home = path_within(glob, "~");
    Strings pattern = path_components(*glob == '/' ? "/"
                                      : is_home    ? nowhere.home
                                                   : nowhere.workspace);
    Strings parts = path_components(glob + is_home);
    EACH (part, parts) {
        bool crosses = text_starts(*part, "**") && (*part)[2];
        if (crosses)
            PUSH(pattern, "**");
        if (!text_equal(*part, "."))
            PUSH(pattern, *part + crosses);
    }
    return pattern;
}

/* Bit n is set if the glob matches the first n names. */
static uint32_t depths_matched(const char *glob, Strings names, bool is_folder)
{
    bool is_exception = *glob == '!';
    Strings pattern = pattern_of(glob + is_exception);
    size_t count = pattern.count;
    /* A final ** covers the folder before it, and so whatever is below. */
    while (!is_exception && count && text_equal(pattern.at[count - 1], "**"))
        count--;
    uint32_t depths = 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t next = 0;
        for (size_t depth = 0; depth <= names.count; depth++) {
            if (!(depths >> depth & 1))
                continue;
            if (text_equal(pattern.at[i], "**"))
                next |= UINT32_MAX << depth;
            else if (depth < names.count && wildcard_matches(pattern.at[i], names.at[depth]))
                next |= 2U << depth;
        }
        depths = next;
    }
    bool needs_folder = count < pattern.count && names.count;
    return depths & (((needs_folder && !is_folder ? 1U : 2U) << names.count) - 1);
}

static bool list_covers_path(Entries lists, Strings names, bool is_folder)
{
    uint32_t matches = 0, exceptions = 0;
    EACH (list, lists)
        EACH (glob, list->words)
            *(**glob == '!' ? &exceptions : &matches) |= depths_matched(*glob, names, is_folder);
    return (matches & ~exceptions) > exceptions;
}

static void check_shortcuts(const Globs *globs, Strings names, bool is_folder, Verdict verdict)
{
    GlobState *state = arena_alloc(globs_state_size(globs) * sizeof *state);
    globs_start(globs, state);
    for (size_t depth = 0; depth < names.count; depth++) {
        Strings next = {0};
        bool is_skipped =
            !globs_differ_below(globs, state) ||
            (globs_next_names(globs, state, depth, &next) && !strings_have(next, names.at[depth]));
        require(!is_skipped || globs_verdict(globs, state, NULL) == verdict,
                "a walk that stops before %s misses nothing", names.at[depth]);
        globs_step(globs, state, depth, names.at[depth], is_folder || depth + 1 < names.count,
                   state);
    }
}

void fuzz_globs(const char *bytes, size_t length)
{
    Strings lines = pieces_of(bytes, length, '\n');
    Policy policy = policy_empty("");
    const char *key = "deny";
    bool climbs = false;
    for (size_t i = 1; i < lines.count; i++) {
        if (!policy_set(&policy, key_named(key), lines.at[i]) && !*lines.at[i])
            key = "protect";
        climbs = climbs || strstr(lines.at[i], "..");
    }
    const char *path = path_normalise(places_expand(&nowhere, lines.at[0]));
    bool is_folder = text_ends(lines.at[0], "/");
    Strings names = path_components(path);
    Globs globs = globs_compile(&policy, &nowhere);
    Verdict verdict = globs_judge(&globs, path, is_folder, NULL);
    check_shortcuts(&globs, names, is_folder, verdict);
    /* The plain matcher knows neither .. nor this machine's links. */
    if (climbs || globs.links.count || names.count > MAX_DEPTH)
        return;
    Verdict plain = list_covers_path(policy.deny, names, is_folder)      ? VERDICT_DENIED
                    : list_covers_path(policy.protect, names, is_folder) ? VERDICT_PROTECTED
                                                                         : VERDICT_FREE;
    require(verdict == plain, "the verdict on %s is %d, not %d", path, plain, verdict);
}

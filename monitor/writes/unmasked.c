#include "monitor/writes/unmasked.h"

#include <sys/param.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "base/warning.h"
#include "policy/grant/judge.h"
#include "policy/paths/stall.h"

enum { NAMES_SHOWN = 8, MOST_NEW = 1000 };

const Stamp *unmasked_stamp(const Masks *masks)
{
    Stamp *stamps = arena_alloc(masks->rules.count * sizeof *stamps);
    for (size_t i = 0; i < masks->rules.count; i++)
        if (!path_answers(masks->rules.at[i].text) ||
            !stamp_path(masks->rules.at[i].text, &stamps[i]))
            stamps[i] = (Stamp){0};
    return stamps;
}

static const char *list_of(const Grant *grant, Strings paths)
{
    Strings names = {0};
    for (size_t i = 0; i < MIN(paths.count, NAMES_SHOWN); i++)
        PUSH(names, places_shorten(&grant->places, paths.at[i]));
    return paths.count > NAMES_SHOWN
               ? text_format("%s and %zu %s", text_join(names, ", "), paths.count - NAMES_SHOWN,
                             paths.count < MOST_NEW ? "more" : "or more others")
               : text_join(names, ", ");
}

/* A mask in one of the staged `layers` stays. */
static Strings replaced(const Masks *masks, const Stamp *before, Strings layers)
{
    Strings paths = {0};
    for (size_t i = 0; i < masks->rules.count; i++) {
        Stamp now;
        if (before[i].mode && !paths_around(layers, masks->rules.at[i].text) &&
            stamp_path(masks->rules.at[i].text, &now) && now.mode &&
            !stamp_same_object(&before[i], &now))
            PUSH(paths, masks->rules.at[i].text);
    }
    return paths;
}

/* Cheaper than searching again. It asks no server, since one may have stalled. */
static bool may_have_new_names(const Masks *masks)
{
    EACH (folder, masks->searched) {
        struct statx info;
        interrupt_poll();
        if (statx(AT_FDCWD, *folder, AT_STATX_DONT_SYNC, STATX_CTIME, &info) < 0 ||
            info.stx_ctime.tv_sec >= masks->searched_ms / 1000 - 1) /* some keep only seconds */
            return true;
    }
    return false;
}

/* A mask goes along when a folder above it is moved. It covers only one of a file's names. */
static bool has_kept_mask(const char *path, const Masks *masks, const Stamp *before)
{
    Stamp now;
    if (!stamp_path(path, &now) || !now.mode || (!S_ISDIR(now.mode) && now.links > 1))
        return false;
    for (size_t i = 0; i < masks->rules.count; i++)
        if (masks->rules.at[i].ops == MASK_HIDDEN && stamp_untouched(&before[i], &now))
            return true;
    return false;
}

static Strings newly_denied(const Grant *grant, const Masks *masks, const Stamp *before)
{
    Strings paths = {0};
    if (!grant->granted.deny.count || !may_have_new_names(masks))
        return paths;
    Entries now = matches_find_denied(&grant->globs, grant->view, masks->rules.count + MOST_NEW);
    EACH (match, now)
        if (grant_glob_refusal(grant, OP_READ, match->text, S_ISDIR(match->type)) &&
            rules_ops_at(masks->rules, match->text) != MASK_HIDDEN &&
            rules_ops_at(grant->view, match->text) && !has_kept_mask(match->text, masks, before))
            PUSH(paths, match->text);
    return paths;
}

void unmasked_report(const Grant *grant, const Masks *masks, const Stamp *before, Strings layers)
{
    Strings paths = replaced(masks, before, layers);
    if (paths.count)
        warning("another program replaced %s during the run, and the new version was neither "
                "denied nor protected; check what the command did with it",
                list_of(grant, paths));
    paths = newly_denied(grant, masks, before);
    if (paths.count)
        warning("`deny` did not hide %s, which appeared during the run; later runs will not see it",
                list_of(grant, paths));
}

#include "monitor/trace/refusals.h"

#include <limits.h>
#include <stdio.h>

enum {
    MANY_BESIDE = 8,  /* directly in one folder */
    MANY_BELOW = 32,  /* at any depth */
    MOST_BESIDE = 64, /* in a folder that cannot stand for them */
    MOST_ALIKE = 512,
    MOST_EVER = 50000,
    MOST_UNSAFE = 256,
};

static bool is_alike(const Attempt *a, const Attempt *b)
{
    return a->credentials == b->credentials && text_equal(a->operation, b->operation) &&
           text_equal(a->reason, b->reason);
}

/* The length of the folder's name; 0 at the top. */
static size_t folder_length(const char *path)
{
    return (size_t)(strrchr(path, '/') - path);
}

static bool is_beside(const Attempt *a, const Attempt *b)
{
    size_t length = folder_length(a->target);
    return is_alike(a, b) && length == folder_length(b->target) &&
           strncmp(a->target, b->target, length) == 0;
}

/* What is spelled through a link needs that spelling, which the folder would not give. */
static bool lies_in(const Attempt *attempt, const char *folder)
{
    return path_within(attempt->target, folder) && path_within(attempt->remedy, folder);
}

static size_t weight(const Attempt *attempt)
{
    return attempt->count ? attempt->count : 1;
}

bool refusals_may_fold(const Credentials *credentials, const char *folder)
{
    const char *workspace = credentials->grant->places.workspace;
    bool is_wide = path_within(workspace, folder) || !folder_length(folder);
    return (!is_wide || text_equal(folder, workspace)) &&
           !credentials_is_shared(credentials, folder) && !credentials_at(credentials, folder) &&
           !credentials_below(credentials, folder).path;
}

static bool may_fold(Refusals *refusals, const Credentials *credentials, const char *folder)
{
    if (refusals->unsafe.count == MOST_UNSAFE || strings_have(refusals->unsafe, folder))
        return false;
    const void *mark = arena_mark();
    bool may = refusals_may_fold(credentials, folder);
    arena_release(mark);
    if (!may)
        PUSH(refusals->unsafe, text_format("%s", folder));
    return may;
}

static void fold_into(Refusals *refusals, const Attempt *latest, const char *folder)
{
    Attempt group = {latest->operation, text_format("%s", folder), latest->reason, latest->key};
    size_t kept = 0, place = SIZE_MAX;
    group.remedy = group.target;
    EACH (other, refusals->each) {
        bool is_folded = is_alike(other, latest) && lies_in(other, folder);
        group.count += is_folded ? weight(other) : 0;
        if (is_folded && place != SIZE_MAX)
            continue;
        place = is_folded ? kept : place;
        refusals->each.at[kept++] = *other;
    }
    refusals->each.count = kept;
    refusals->each.at[place] = group;
}

/* Into the deepest crowded folder, unless only that would need a wider ceiling. */
static void fold_around(Refusals *refusals, const Credentials *credentials, Attempt latest)
{
    Entries ceiling = credentials->grant->allowed.fs;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", latest.target);
    for (size_t length; (length = folder_length(folder));) {
        size_t below = 0, beside = 0;
        folder[length] = '\0';
        EACH (other, refusals->each) {
            bool is_below = is_alike(other, &latest) && lies_in(other, folder);
            below += is_below;
            beside += is_below && folder_length(other->target) == length;
        }
        if (beside <= MANY_BESIDE && below <= MANY_BELOW)
            continue;
        if (!(rules_ops_at(ceiling, latest.target) & ~rules_ops_at(ceiling, folder)) &&
            may_fold(refusals, credentials, folder))
            fold_into(refusals, &latest, folder);
        return;
    }
}

/* True if an entry now stands for it too. */
static bool merge(Refusals *refusals, const Attempt *attempt)
{
    size_t alike = 0, beside = 0;
    EACH (known, refusals->each) {
        if (!is_alike(known, attempt))
            continue;
        if (known->count ? lies_in(attempt, known->target)
                         : text_equal(known->target, attempt->target)) {
            known->count += known->count > 0;
            known->is_look &= attempt->is_look;
            known->may_be_there &= attempt->may_be_there;
            return true;
        }
        alike++;
        beside += is_beside(known, attempt);
    }
    bool is_full = alike == MOST_ALIKE || beside == MOST_BESIDE ||
                   (refusals->ever >= MOST_EVER && !attempt->credentials);
    refusals->has_overflowed |= is_full;
    return is_full;
}

void refusals_add(Refusals *refusals, const Credentials *credentials, Attempt attempt)
{
    attempt.credentials = credentials_at(credentials, attempt.target);
    if (merge(refusals, &attempt))
        return;
    attempt.target = text_format("%s", attempt.target);
    attempt.reason = text_format("%s", attempt.reason);
    attempt.remedy = text_format("%s", attempt.remedy);
    refusals->ever++;
    PUSH(refusals->each, attempt);
    if (!attempt.credentials)
        fold_around(refusals, credentials, attempt);
}

void refusals_report(const Refusals *refusals, Attempts *denied)
{
    denied->has_overflowed |= refusals->has_overflowed;
    EACH (attempt, refusals->each) {
        Attempt entry = *attempt;
        size_t beside = 0, count = 0;
        EACH (other, refusals->each) {
            if (is_beside(other, attempt)) {
                beside++;
                count += weight(other);
            }
        }
        if (beside > MANY_BESIDE) {
            entry.target = path_parent(entry.target);
            entry.count = count;
        }
        denied->has_overflowed |= entry.count > 0;
        attempts_add(denied, entry);
    }
}

/* What a job stores about its staged changes:
 *
 *   staged/changes.json  the list
 *   staged/diff          the unified diff, redacted while the secrets were known
 *   staged/N/upper       the new contents
 *   staged/name-*        links that spell out the paths which the list has redacted
 *   progress.json        how far a commit or discard has come; absent while they are only staged
 *
 * The list has `workspace` and sorted `changes`. Each has `path`, `before` (mode, inode, size,
 * mtime, ctime, birth, links), `after` (mode, size) and `source` below staged/, and may have
 * `silent` (a folder that is made or opened but not listed), `mode_only` and `refusal`. A path that
 * holds a secret is {"link": NAME}, with the redacted `shown`.
 *
 * The progress has `phase`. From preparing to finishing it has the `folders` that hold drafts, from
 * swapping on the `drafts`, and while swapping or restoring the `digests` of the old files.
 */
#pragma once

#include "monitor/jobs/job.h"
#include "monitor/secrets/redact.h"
#include "monitor/writes/change.h"

#define JOURNAL_DIFF "diff"
#define JOURNAL_DIFF_MARK "\1" /* begins a line with the key of the path whose part follows */
#define JOURNAL_PROGRESS "progress.json"
#define JOURNAL_SESSION "--session=" /* with a name, the id of what stands for a session's job */
enum { JOURNAL_VERSION = 2 };

typedef enum {
    PHASE_STAGED,
    PHASE_PREPARING,    /* drafts may lie beside the user's files; nothing of theirs has changed */
    PHASE_SWAPPING,     /* the user's files may lie under the drafts' names */
    PHASE_RESTORING,    /* the same, and some may have been put back */
    PHASE_FINISHING,    /* from here on the only way is forward */
    PHASE_OLD_REMOVING, /* these two are version 1's */
    PHASE_OLD_PLACING,
    PHASE_COMMITTED,
    PHASE_DISCARDED,
    PHASE_EMPTY, /* the run changed nothing */
} Phase;

typedef struct {
    const Job *job;
    int store;   /* locked; -1 once it is gone */
    int version; /* of the stored list */
    Phase phase;
    const char *workspace; /* NULL if the run never wrote its list */
    Changes changes;
    Changes held;            /* not chosen for this commit; they stay staged */
    bool has_committed_part; /* `changes` are committed, and the phase is that of `held` */
    bool is_partly_applied;  /* some changes were committed and have left the list */
    /* Told when they are, before the journal forgets them; perhaps again after a kill. Or NULL. */
    void (*on_part_committed)(void *owner);
    void *owner;
    /* One for each change while a commit is under way, and otherwise NULL. */
    uint64_t *digests; /* of the file that it replaces or removes, if one was taken */
    Stamp *folders;    /* where its draft goes; zero if it has none, or follows a sibling */
} Journal;

/* Sets room aside for the list, in case the run fills the disk, and gives it back. */
void journal_reserve(const Journal *journal);
void journal_release_reserve(const Journal *journal);
/* Gives every change the forms of its texts that may be shown and stored. */
void journal_redact(Journal *journal, const Redactor *redactor);
bool journal_write_list(Journal *journal);
/* Locks the store and reads the phase. */
bool journal_open(const Job *job, Journal *journal);
bool journal_read_list(Journal *journal);
/* Records the phase, and what it takes to carry on from there. */
bool journal_advance(Journal *journal, Phase phase);
/* Back to PHASE_STAGED, which takes no room on the disk. */
bool journal_reset(Journal *journal);
/* Records the last phase and removes the store, unless a commit has left changes `held`. */
bool journal_settle(Journal *journal, Phase phase);
static inline bool journal_is_committed(const Journal *journal)
{
    return journal->phase == PHASE_FINISHING || journal->phase == PHASE_COMMITTED ||
           journal->has_committed_part;
}
/* The path of one of the job's files, for messages. */
const char *journal_path(const Journal *journal, const char *name);

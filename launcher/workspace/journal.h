/* What a job stores about its staged changes:
 *
 *   staged/changes.json  the list; written once, when the run ends
 *   staged/diff          the unified diff, redacted while the secrets were known
 *   staged/N/upper       the new contents
 *   progress.json        how far a commit or discard has come
 */
#pragma once

#include "launcher/jobs/job.h"
#include "launcher/workspace/change.h"

#define JOURNAL_DIFF "diff"

typedef enum {
    PHASE_STAGED,
    PHASE_PREPARING, /* drafts may lie beside the user's files; nothing of theirs has changed */
    PHASE_REMOVING,  /* from here on the only way is forward */
    PHASE_PLACING,
    PHASE_COMMITTED,
    PHASE_DISCARDED,
    PHASE_EMPTY, /* the run changed nothing */
} Phase;

typedef struct {
    const Job *job;
    int store; /* locked; -1 once it is gone */
    Phase phase;
    const char *workspace; /* NULL if the run never wrote its list */
    Changes changes;
} Journal;

bool journal_write_list(const Journal *journal);
/* Locks the store and reads the phase. */
bool journal_open(const Job *job, Journal *journal);
bool journal_read_list(Journal *journal);
bool journal_advance(Journal *journal, Phase phase);
/* Records the last phase and removes the store. */
bool journal_settle(Journal *journal, Phase phase);

/* A session's staged changes, as a journal like a job's. All of these need the turn. */
#pragma once

#include "monitor/sessions/record.h"
#include "monitor/staging/journal.h"
#include "monitor/staging/stage.h"

typedef struct {
    Session session;
    Job job; /* stands for the session in the journal */
    Journal journal;
    Baseline baseline;
    const Grant *grant;
    Redactor redactor;
    Changes collected;
    Strings hidden; /* where those only seem to be changes; see Covers */
} Review;

/* Opens the journal. It has a list only if a commit was interrupted. */
bool review_open(Review *review);
/* Gives it the changes so far, unless it has one. Commands may be running. */
bool review_collect(Review *review);
bool review_store_diff(const Review *review);
/* Puts the session in order after whatever was done with the journal. */
void review_finish(Review *review);

/* Fails while a commit is half done. */
bool review_check_settled(const Session *session);
/* Removes a session that has ended, unless it has changes to review. Returns whether it did. */
bool review_remove_if_spent(const Session *session);
